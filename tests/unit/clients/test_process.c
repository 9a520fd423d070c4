#include "unit.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "base/cancel.h"
#include "millrace/process.h"

#define SHELL(script)                                                                              \
    .arguments = (const char *const[])                                                             \
    {                                                                                              \
        "sh", "-c", script, NULL                                                                   \
    }

static mr_error err;
static mr_buf output;

static mr_status run(mr_process_spec spec)
{
    output.len = 0;
    return mr_process_run(&spec, &output, &err);
}

static mr_status append(void *buffer, mr_str bytes, mr_error *unused)
{
    mr_buf_append(buffer, bytes);
    return MR_OK;
}

TEST(input_and_environment_reach_it)
{
    const char *const environment[] = {"GREETING=a=b", NULL};
    assert_int_equal(run((mr_process_spec){SHELL("cat; cat /dev/stdin; echo $GREETING"),
                                           .input = MR_STR("in "), .environment = environment}),
                     MR_OK);
    assert_text(mr_buf_str(&output), "in in a=b\n");
}

TEST(neither_output_can_block_the_other)
{
    assert_int_equal(
        run((mr_process_spec){SHELL("head -c 1000000 /dev/zero >&2; head -c 1000000 /dev/zero")}),
        MR_OK);
    assert_int_equal(output.len, 1000000);
}

TEST(each_failure_is_named)
{
    const struct {
        mr_process_spec spec;
        mr_status status;
        const char *message;
    } cases[] = {
        {{SHELL("echo bad; echo very bad >&2; exit 7")},
         MR_ERR_DOCUMENT,
         "sh exited with code 7: very bad"},
        {{SHELL("kill -SEGV $$")}, MR_ERR_DOCUMENT, "sh was ended by signal 11"},
        {{SHELL("sleep 600"), .time_limit = 20}, MR_ERR_DOCUMENT, "sh took more than 20 ms"},
        {{SHELL("exec >&- 2>&-; sleep 600"), .time_limit = 20}, MR_ERR_DOCUMENT, "took more"},
        {{SHELL("yes"), .reply_limit = 1000}, MR_ERR_DOCUMENT, "gave more than 1000 bytes"},
        {{SHELL("dd if=/dev/zero bs=64M count=1"), .memory_limit = 32 << 20},
         MR_ERR_DOCUMENT,
         "exited with code 1"},
        {{(const char *const[]){"no-such-program", NULL}}, MR_ERR_FATAL, "not on the PATH"},
        {{(const char *const[]){"/dev/null", NULL}}, MR_ERR_FATAL, "Permission denied"},
    };
    for (size_t i = 0; i < MR_COUNT(cases); i++) {
        assert_int_equal(run(cases[i].spec), cases[i].status);
        assert_contains(err.message, cases[i].message);
    }
}

TEST(cancelling_ends_it)
{
    mr_cancel cancel;
    mr_cancel_init(&cancel);
    mr_cancel_set(&cancel, true);
    assert_int_equal(run((mr_process_spec){SHELL("sleep 600"), .cancel = &cancel}), MR_ERR_STOPPED);
}

TEST(what_it_leaves_running_is_not_waited_for)
{
    assert_int_equal(run((mr_process_spec){SHELL("sleep 600 & echo done")}), MR_OK);
    assert_text(mr_buf_str(&output), "done\n");
}

TEST(it_inherits_no_descriptors)
{
    int zero = open("/dev/zero", O_RDONLY);
    assert_int_equal(dup2(zero, 9), 9);
    assert_int_equal(run((mr_process_spec){SHELL("test ! -e /proc/self/fd/9")}), MR_OK);
    close(9);
    close(zero);
}

static void *start_echo(void *process)
{
    mr_process_spec spec = {SHELL("echo hello; exec cat <&3 >&3"), .has_channel = true,
                            .output = {append, &output}};
    mr_process_start(&spec, process, &err);
    return NULL;
}

TEST(a_long_lived_child_answers_and_outlives_the_thread_that_started_it)
{
    output.len = 0;
    mr_process *process = NULL;
    pthread_t thread;
    pthread_create(&thread, NULL, start_echo, (void *)&process);
    pthread_join(thread, NULL);
    g_autofree char *large = g_strnfill(3 << 20, 'x');
    const char *messages[] = {"one", "", large, "two"};
    for (size_t i = 0; i < MR_COUNT(messages); i++) {
        mr_str reply;
        assert_int_equal(mr_process_send(process, mr_str_from(messages[i]), &err), MR_OK);
        assert_int_equal(mr_process_receive(process, &reply, &err), MR_OK);
        assert_true(mr_str_equal(reply, mr_str_from(messages[i])));
        assert_text(mr_buf_str(&output), "hello\n");
    }
    assert_int_equal(mr_process_wait(process, &err), MR_OK);
    mr_process_free(process);
}

TEST(a_child_that_dies_during_a_request_is_reported)
{
    mr_process_spec spec = {SHELL("echo gone >&2; exit 2"), .has_channel = true};
    mr_process *process;
    g_autofree char *large = g_strnfill(3 << 20, 'x');
    assert_int_equal(mr_process_start(&spec, &process, &err), MR_OK);
    assert_int_equal(mr_process_send(process, mr_str_from(large), &err), MR_ERR_DOCUMENT);
    assert_contains(err.message, "exited with code 2: gone");
    mr_process_free(process);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(input_and_environment_reach_it),
        cmocka_unit_test(neither_output_can_block_the_other),
        cmocka_unit_test(each_failure_is_named),
        cmocka_unit_test(cancelling_ends_it),
        cmocka_unit_test(what_it_leaves_running_is_not_waited_for),
        cmocka_unit_test(it_inherits_no_descriptors),
        cmocka_unit_test(a_long_lived_child_answers_and_outlives_the_thread_that_started_it),
        cmocka_unit_test(a_child_that_dies_during_a_request_is_reported),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    mr_buf_free(&output);
    return failures;
}
