#include "extract/mysql/live/settings.h"

#include "tests/unit/support/unit.h"

static const struct {
    const char *file;
    const char *uri;
    my_setting setting;
    const char *wanted;
} cases[] = {
    {"", "mysql://u:p%40%3a@h:1/d?", MY_PASSWORD, "p@:"},
    {"", "mysql://u:a:b?c@h/d?", MY_PASSWORD, "a:b?c"},
    {"", "mysql://[::1]:3307/d?", MY_HOST, "::1"},
    {"", "mysql://[::1]:3307/d?", MY_PORT, "3307"},
    {"", "mysql://h/d?user=me@corp&", MY_USER, "me@corp"},
    {"", "mysql://h/my%20shop?", MY_DATABASE, "my shop"},
    {"", "mysql://h?SSL_CA=%2Fca&", MY_SSL_CA, "/ca"},
    {"[client]\nuser=file", "mysql://typed@h?", MY_USER, "typed"},
    {"[client]\r\n  user = file  # me\r\n", "mysql://h?", MY_USER, "file"},
    {"[client]\nuser=a\n[mysqld]\nuser=b", "mysql://h?", MY_USER, "a"},
    {"[client]\nuser=a\n[hbload]\nloose-user=b\n;user=c", "mysql://h?", MY_USER, "b"},
    {"[client]\npassword='a#\"\\s\\\\\\q'", "mysql://h?", MY_PASSWORD, "a#\" \\\\q"},
    {"[client]\npassword\nunknown=1", "mysql://h?", MY_PASSWORD, NULL},
    {"[client]\nssl-verify-server-cert\nssl", "mysql://h?", MY_SSL_MODE, "verify_identity"},
    {"[client]\nssl-verify-server-cert", "mysql://h?ssl=false&", MY_SSL_MODE, "disabled"},
    {"[client]\nssl-mode=VERIFY_CA\nskip-ssl-verify-server-cert", "mysql://h?", MY_SSL_MODE,
     "required"},
    {"[client]\nhost=far", "mysql://?socket=/s&", MY_HOST, NULL},
};

START_TEST(the_uri_overrides_the_file)
{
    my_settings settings = {0};
    error err;
    const char *const uri = arena_format(&settings.memory, "%sdefaults-file=%s", cases[_i].uri,
                                         scratch_file("my.cnf", slice_from_string(cases[_i].file)));
    assert_ok(my_settings_read(&settings, uri, &err), &err);
    ck_assert_pstr_eq(settings.values[cases[_i].setting], cases[_i].wanted);
    arena_free(&settings.memory);
}
END_TEST

static const char *const malformed[] = {
    "mysql://u:secret%@h", "mysql://u:secret%4@h", "mysql://u:secret%00@h",
    "mysql://u:secret/db", "mysql://h?secret=1",   "mysql://h?password=secret%",
};

START_TEST(a_malformed_uri_is_not_repeated)
{
    my_settings settings = {0};
    error err;
    ck_assert(!my_settings_read(&settings, malformed[_i], &err));
    ck_assert(err.kind == ERROR_USAGE && !strstr(err.text, "secret"));
    arena_free(&settings.memory);
}
END_TEST

const char *unit_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_uri_overrides_the_file, 0, COUNT_OF(cases));
    tcase_add_loop_test(tests, a_malformed_uri_is_not_repeated, 0, COUNT_OF(malformed));
    return "mysql_settings";
}
