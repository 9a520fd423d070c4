"""Replaces a customer's address with its domain."""

from typing import Any


def process_document(doc: dict[str, Any]) -> dict[str, Any]:
    doc["domain"] = doc.pop("email").rpartition("@")[2].lower()
    return doc
