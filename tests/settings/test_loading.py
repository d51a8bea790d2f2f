import traceback
from pathlib import Path

import pytest

from pushadmin.errors import ConfigurationError
from pushadmin.settings import load_settings

FCM = {"FCM__PROJECT_ID": "shop", "FCM__SERVICE_ACCOUNT_FILE": "fcm.json"}
APNS = {
    "APNS__TEAM_ID": "SAMPLETEAM",
    "APNS__KEY_ID": "SAMPLEKEY1",
    "APNS__KEY_FILE": "apns.p8",
    "APNS__TOPIC": "com.example.shop",
}
RUSTORE = {"RUSTORE__PROJECT_ID": "-shop", "RUSTORE__SERVICE_TOKEN": "hush-hush"}
WEBPUSH = {"WEBPUSH__SUBJECT": "mailto:push@example.com", "WEBPUSH__KEY_FILE": "vapid.pem"}
ALL = FCM | APNS | RUSTORE | WEBPUSH


@pytest.fixture
def load(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def load(file=None, /, **variables):
        if file is not None:
            Path("pushadmin.toml").write_bytes(file.encode())
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(f"PUSHADMIN_{name}", value)
            return load_settings()

    return load


@pytest.fixture
def refusal(load):
    def refusal(file=None, /, **variables):
        with pytest.raises(ConfigurationError) as raised:
            load(file, **variables)
        return str(raised.value)

    return refusal


def test_nothing_has_to_be_set(load):
    settings = load()
    assert (settings.declared, list(settings.all_apps), settings.database_url) == ([], ["default"], None)


def test_providers_default_to_the_real_services(load):
    settings = load(**ALL)
    assert settings.declared == ["fcm", "apns", "rustore", "webpush"]
    assert settings.apns.sandbox_url == "https://api.sandbox.push.apple.com"
    assert "*.push.apple.com" in settings.webpush.allowed_hosts


@pytest.mark.parametrize("blank", [False, True])
@pytest.mark.parametrize("missing", ALL)
def test_half_a_provider_names_the_missing_half_and_where_it_was_looked_for(refusal, missing, blank):
    variables = {name: value for name, value in ALL.items() if name != missing}
    text = refusal(**variables, **({missing: ""} if blank else {}))
    assert f"half configured: set PUSHADMIN_{missing} in the environment" in text
    assert f"{missing.lower().replace('__', '.')} in {Path('pushadmin.toml').absolute()}" in text


def test_a_provider_left_all_blank_is_not_declared(load):
    assert load(**dict.fromkeys(ALL, ""), WEB_ORIGIN="").declared == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FCM__PROJECT_ID", "shop/../other"),
        ("FCM__BASE_URL", "https://example.com/v1"),
        ("APNS__TEAM_ID", "SHORT"),
        ("APNS__TOPIC", "com.example shop"),
        ("APNS__SANDBOX_URL", "http://example.com"),
        ("RUSTORE__SERVICE_TOKEN", "Bearer hush-hush"),
        ("WEBPUSH__SUBJECT", "mailto:a@localhost"),
        ("WEBPUSH__SUBJECT", "a@example.com"),
        ("WEBPUSH__SUBJECT", "mailto: a@example.com"),
        ("WEBPUSH__SUBJECT", "mailto:a@laptop.local"),
        ("WEBPUSH__SUBJECT", "https://localhost:8000"),
        ("WEBPUSH__SUBJECT", "https://127.0.0.1"),
        ("WEBPUSH__SUBJECT", "http://example.com"),
        ("WEBPUSH__ALLOWED_HOSTS", '["https://push.example.com"]'),
        ("WEBPUSH__ALLOWED_HOSTS", '["*.com"]'),
        ("WEBPUSH__ALLOWED_HOSTS", '["*"]'),
        ("WEBPUSH__ALLOWED_HOSTS", "[push.example.com]"),
        ("WEB_ORIGIN", "example.com"),
        ("ANDROID_DISPLAY", "both"),
        ("TUNING__SEND_TIMEOUT_SECONDS", "nan"),
        ("TUNING__TRANSPORT", "curl"),
    ],
)
def test_a_malformed_value_is_named(refusal, name, value):
    assert f"PUSHADMIN_{name} is not valid" in refusal(**ALL | {name: value})


def test_values_are_taken_as_people_paste_them(load):
    pasted = {"RUSTORE__SERVICE_TOKEN": " hush-hush\n", "WEB_ORIGIN": "https://Shop.example.com/"}
    settings = load(**ALL | pasted, WEBPUSH__ALLOWED_HOSTS='["*.example.com", "127.0.0.1:8443"]')
    assert settings.rustore.service_token.get_secret_value() == "hush-hush"
    assert settings.web_origin == "https://shop.example.com"
    assert settings.webpush.allowed_hosts == ("*.example.com", "127.0.0.1:8443")


@pytest.mark.parametrize("typed", ['["a.example.com", "b.example.com"]', "a.example.com, b.example.com"])
@pytest.mark.parametrize("prefix", ["", "APPS__RIDER__"])
def test_allowed_hosts_are_a_json_list_or_separated_by_commas(load, prefix, typed):
    settings = load(**WEBPUSH, **{f"{prefix}WEBPUSH__ALLOWED_HOSTS": typed})
    app = settings.all_apps["rider" if prefix else "default"]
    assert app.webpush.allowed_hosts == ("a.example.com", "b.example.com")


def test_an_unknown_name_is_an_error_in_a_group_or_in_the_file(refusal):
    assert "PUSHADMIN_FCM__PROJECT (fcm.project in" in refusal(**FCM, FCM__PROJECT="shop")
    assert "PUSHADMIN_APPS__RIDER__SECRET_KEY" in refusal(APPS__RIDER__SECRET_KEY="x")
    assert "(web_orign in pushadmin.toml) is not a setting" in refusal('web_orign = "https://example.com"')


def test_any_other_unknown_variable_is_only_a_warning(load, caplog):
    load(PORT="tcp://service")
    assert caplog.messages == ["PUSHADMIN_PORT is not a setting, and is ignored."]


def test_the_environment_is_laid_over_the_file(load):
    file = (
        '\ufeffandroid_display = "app"\r\n[fcm]\r\nproject_id = 12345\r\nservice_account_file = "a.json"\r\n'
    )
    settings = load(file, FCM__SERVICE_ACCOUNT_FILE="b.json")
    assert (settings.android_display, settings.fcm.project_id) == ("app", "12345")
    assert settings.fcm.service_account_file == Path("b.json")


def test_a_broken_file_is_named_with_the_line(refusal):
    assert "pushadmin.toml" in (text := refusal("\n[fcm\n"))
    assert "line 2" in text


def test_the_database_url_is_also_read_without_the_prefix(load, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgresql:///plain")
    assert load().database_url.get_secret_value() == "postgresql:///plain"
    assert load(DATABASE_URL="postgresql:///ours").database_url.get_secret_value() == "postgresql:///ours"


def test_an_app_inherits_all_that_it_does_not_override(load):
    settings = load(
        '[apps.rider.apns]\ntopic = "com.example.rider"',
        **ALL,
        WEB_ORIGIN="https://example.com",
        APPS__RIDER__FCM__PROJECT_ID="rider",
    )
    rider = settings.all_apps["rider"]
    assert (rider.fcm.project_id, rider.fcm.service_account_file) == ("rider", Path("fcm.json"))
    assert (rider.apns.topic, rider.apns.key_id) == ("com.example.rider", "SAMPLEKEY1")
    assert (rider.web_origin, rider.webpush) == (settings.web_origin, settings.webpush)
    assert (settings.fcm.project_id, settings.apns.topic) == ("shop", "com.example.shop")


def test_an_app_never_inherits_the_topic_and_may_switch_a_provider_off(load, refusal):
    text = refusal(**ALL, APPS__RIDER__ANDROID_DISPLAY="app")
    assert "set PUSHADMIN_APPS__RIDER__APNS__TOPIC" in text
    assert "set PUSHADMIN_APPS__RIDER__APNS__TEAM_ID to nothing" in text
    assert load(**ALL, APPS__RIDER__APNS__TEAM_ID="").apps["rider"].declared == ["fcm", "rustore", "webpush"]


def test_an_app_may_switch_off_a_provider_that_is_not_there(load):
    assert load(APPS__RIDER__APNS__TEAM_ID="").apps["rider"].declared == []


@pytest.mark.parametrize("name", ["default", "Rider", "7up", '"two words"'])
def test_an_app_needs_a_plain_name(refusal, name):
    assert "cannot name an app" in refusal(f"[apps.{name}]")


def test_the_lease_must_outlast_a_send(load, refusal):
    assert "LEASE_SECONDS (60) must be at least 90" in refusal(TUNING__SEND_TIMEOUT_SECONDS="30")
    assert load(TUNING__SEND_TIMEOUT_SECONDS="30", TUNING__LEASE_SECONDS="150").tuning.lease_seconds == 150


def test_no_secret_is_shown(load):
    secret = "hush-hush"
    assert secret not in repr(load(**ALL, SECRET_KEY=secret, DATABASE_URL=f"postgresql://a:{secret}@db/shop"))
    for variables in ({"RUSTORE__SERVICE_TOKEN": secret}, {**RUSTORE, "RUSTORE__SERVICE_TOKN": secret}):
        with pytest.raises(ConfigurationError) as raised:
            load(**variables)
        assert secret not in "".join(traceback.format_exception(raised.value))
