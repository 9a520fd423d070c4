#include "engine/delivery/throttle.h"
#include "unit.h"

/* A backend that works on `lanes` requests at once, for 50 ms each, and queues the rest. */
static void exchange(mr_throttle *throttle, size_t lanes, int replies)
{
    while (replies--) {
        int64_t latency = 50000000 * (int64_t)MAX(throttle->limit, lanes) / (int64_t)lanes;
        mr_throttle_observe(throttle, (mr_reply_timing){throttle->epoch, latency, 100000});
    }
}

TEST(it_soon_reaches_the_most_while_latency_holds)
{
    mr_throttle throttle;
    mr_throttle_init(&throttle, 8);
    exchange(&throttle, 100, 6);
    assert_int_equal(throttle.limit, 8);
    exchange(&throttle, 100, 1000);
    assert_int_equal(throttle.limit, 8);
}

TEST(it_stops_rising_where_the_backend_only_queues)
{
    mr_throttle throttle;
    mr_throttle_init(&throttle, 64);
    exchange(&throttle, 4, 1000);
    assert_in_range(throttle.limit, 4, 10);
}

TEST(it_falls_when_the_backend_slows_and_rises_when_it_recovers)
{
    mr_throttle throttle;
    mr_throttle_init(&throttle, 16);
    exchange(&throttle, 16, 100);
    exchange(&throttle, 2, 1000);
    assert_in_range(throttle.limit, 2, 5);
    exchange(&throttle, 16, 1000);
    assert_int_equal(throttle.limit, 16);
}

TEST(one_burst_of_push_backs_halves_it_once)
{
    mr_throttle throttle;
    mr_throttle_init(&throttle, 8);
    exchange(&throttle, 100, 100);
    mr_reply_timing refused = {throttle.epoch, .was_pushed_back = true};
    for (int i = 0; i < 8; i++)
        mr_throttle_observe(&throttle, refused);
    assert_int_equal(throttle.limit, 4);
    for (int i = 0; i < 8; i++)
        mr_throttle_observe(&throttle, (mr_reply_timing){throttle.epoch, .was_pushed_back = true});
    assert_int_equal(throttle.limit, 1);
    exchange(&throttle, 100, 100);
    assert_int_equal(throttle.limit, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_soon_reaches_the_most_while_latency_holds),
        cmocka_unit_test(it_stops_rising_where_the_backend_only_queues),
        cmocka_unit_test(it_falls_when_the_backend_slows_and_rises_when_it_recovers),
        cmocka_unit_test(one_burst_of_push_backs_halves_it_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
