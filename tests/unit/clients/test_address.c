#include <netdb.h>

#include "clients/http/address.h"
#include "unit.h"

/* These only classify text: nothing is connected to, and no name is looked up. */

static bool is_link_local(const char *address)
{
    struct addrinfo *found;
    assert_int_equal(
        getaddrinfo(address, NULL, &(struct addrinfo){.ai_flags = AI_NUMERICHOST}, &found), 0);
    bool verdict = mr_address_is_link_local(found->ai_addr);
    freeaddrinfo(found);
    return verdict;
}

TEST(link_local_and_metadata_addresses_are_recognised)
{
    const char *addresses[] = {"169.254.0.0",
                               "169.254.169.254",
                               "169.254.255.255",
                               "100.100.100.200",
                               "168.63.129.16",
                               "192.0.0.192",
                               "fe80::1",
                               "febf::1",
                               "fd00:ec2::254",
                               "fd20:ce::254",
                               "::ffff:169.254.170.2",
                               "64:ff9b::169.254.169.254"};
    for (size_t i = 0; i < MR_COUNT(addresses); i++)
        assert_true(is_link_local(addresses[i]));
}

TEST(their_neighbours_are_not)
{
    const char *addresses[] = {"169.253.255.255",
                               "169.255.0.0",
                               "100.100.100.201",
                               "127.0.0.1",
                               "10.0.0.1",
                               "::1",
                               "fe7f::1",
                               "fec0::1",
                               "fd00:ec3::254",
                               "64:ff9b::192.0.2.1",
                               "2001:db8::a9fe:a9fe"};
    for (size_t i = 0; i < MR_COUNT(addresses); i++)
        assert_false(is_link_local(addresses[i]));
}

TEST(a_url_is_judged_by_its_host_in_any_spelling)
{
    const char *refused[] = {"http://169.254.169.254/x",  "http://2852039166/",
                             "http://0xA9FEA9FE",         "http://0251.0376.0251.0376:80/",
                             "http://169.254.43518/",     "http://a:b@169.254.169.254/",
                             "http://%31%36%39.254.0.1/", "http://[::ffff:a9fe:a9fe]/",
                             "http://[fe80::1%25eth0]/",  "HTTP://Metadata.Google.Internal./"};
    for (size_t i = 0; i < MR_COUNT(refused); i++)
        assert_true(mr_url_is_link_local(refused[i]));
    const char *allowed[] = {"http://example.com/169.254.169.254",
                             "http://169.254.169.254@example.com/", "http://metadata.example.com/",
                             "http://", ""};
    for (size_t i = 0; i < MR_COUNT(allowed); i++)
        assert_false(mr_url_is_link_local(allowed[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(link_local_and_metadata_addresses_are_recognised),
        cmocka_unit_test(their_neighbours_are_not),
        cmocka_unit_test(a_url_is_judged_by_its_host_in_any_spelling),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
