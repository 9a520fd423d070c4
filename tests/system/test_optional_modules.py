"""What a config is told when it needs something that the build lacks."""

import shutil
import subprocess

import pytest
from harness import BUILD, PROGRAM, sequence

EMBED = {"class": "LocalEmbed", "model": "owner/name", "source": "text"}
RECOGNIZE = EMBED | {"class": "RecognizeEntities", "detailsField": "found"}


@pytest.mark.parametrize(
    "stage", [EMBED, EMBED | {"class": "com.kmwllc.lucille.jlama.stage.JlamaEmbed"}, RECOGNIZE]
)
def test_a_missing_module_names_its_make_target(millrace, stage):
    bare = millrace.folder / "bare"
    (bare / "modules").mkdir(parents=True)
    shutil.copy(PROGRAM, bare)
    shutil.copy(BUILD / "modules/LocalModels.so", bare / "modules")
    config = millrace.folder / millrace.config(sequence(1), [stage])
    done = subprocess.run([bare / "millrace", "validate", config], capture_output=True, text=True)
    assert done.returncode == 1
    assert "needs ONNX Runtime, which is not in this build; run 'make models'" in done.stderr


def test_parquet_names_its_make_target(millrace):
    bare = shutil.copy(PROGRAM, millrace.folder)
    config = millrace.folder / millrace.config({"class": "ParquetConnector", "pathToStorage": "."})
    done = subprocess.run([bare, "validate", config], capture_output=True, text=True)
    assert "needs DuckDB, which is not in this build; run 'make parquet'" in done.stderr


@pytest.mark.parametrize(
    ("stage", "error"),
    [
        ({"class": "com.kmwllc.lucille.stage.ApplyOpenNLPNameFinders"}, "use RecognizeEntities"),
        (EMBED | {"model": "/no/such/folder"}, "neither a folder nor a name like owner/name"),
        (EMBED | {"model": "."}, "has no onnx/model.onnx, model.onnx or model.safetensors"),
        (EMBED | {"onnxFile": "../other.onnx"}, "is not an .onnx file inside the model"),
        (EMBED | {"class": "RecognizeEntities"}, "give 'fields', 'detailsField' or both"),
        (RECOGNIZE | {"fields": {"PER": "id"}}, "the field 'id' cannot be written"),
    ],
)
def test_a_model_stage_is_validated_with_or_without_its_module(millrace, stage, error):
    assert error in millrace.call("validate", millrace.config(sequence(1), [stage]), code=1).stderr
