import random
import string
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from salience.text.credentials import MARK, masked

HEX = "0123456789abcdef"


def noise(length, letters=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(letters, k=length))


# In pieces, so that no scanner takes them for real.
TOKENS = [
    "gh" + "p_" + noise(36),
    "github" + "_pat_" + noise(22) + "_" + noise(59),
    "gl" + "pat-" + noise(20),
    "AK" + "IA" + noise(16, string.ascii_uppercase + "234567"),
    "sk-" + "ant-api03-" + noise(93) + "AA",
    "sk-" + "proj-" + noise(48),
    "sk" + "_live_" + noise(24),
    "xo" + "xb-" + noise(12, string.digits) + "-" + noise(13, string.digits) + "-" + noise(24),
    "xo" + "xp-" + noise(12, string.digits) + "-" + noise(13, string.digits) + "-" + "QwertyAsdfghZxcvbnPoiuyt",
    "AI" + "za" + noise(35),
    "np" + "m_" + noise(36),
    "h" + "f_" + noise(34),
    "S" + "G." + noise(22) + "." + noise(43),
    "ey" + "J" + noise(20) + ".eyJ" + noise(40) + "." + noise(43),
]
BEGIN, END = "-----BEGIN RSA PRIV" + "ATE KEY-----", "-----END RSA PRIV" + "ATE KEY-----"
KEY_LINES = [noise(64), noise(63) + "/", noise(7) + "="]


@pytest.mark.parametrize("token", TOKENS, ids=range(len(TOKENS)))
@pytest.mark.parametrize("frame", ["Use {}.", "X={} make", '"a\\n{}"', "?q=a%20{}&b", "令牌{}。"])
def test_a_token_of_a_known_shape_is_masked_wherever_it_stands(token, frame):
    assert masked(frame.format(token)) == frame.format(MARK)


@pytest.mark.parametrize(
    ("frame", "secret"),
    [
        ("postgres://shop:{}@db.example.com/shop", "hunter"),
        ("redis://:{}@cache:6379", noise(12)),
        ("smtp://dana@example.com:{}@mail.example.com", "p@ss/w#rd"),
        ("Authorization: Bearer {}", noise(30)),
        ("Authorization: Basic {}", noise(22) + "=="),
        ("curl -s -u dana:{} example.com", "hunter2"),
        ("mysql -u root -p{} shop", "hunter2"),
        ("PGPASSWORD={} psql", "hunter2"),
        ('{{"password": "{}"}}', "Tr0ub4dor&3"),
        ("login --password {} now", "hunter2"),
        ("The admin password is {}.", "Winter2031!"),
        ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
        ("X-Api-Key: {}", noise(32, HEX)),
        ("https://hooks.slack" + ".com/services/{}", "T01/B02/" + noise(24)),
    ],
)
def test_a_credential_is_known_by_its_place(frame, secret):
    assert masked(frame.format(secret)) == frame.format(MARK)


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\\n", "\n    ", " ", "\n> ", "\n-", "\n+", "\n    12\t", '\\n" +\n"'])
@pytest.mark.parametrize(
    "lines",
    [
        [BEGIN, *KEY_LINES, END],
        [BEGIN, *KEY_LINES[:2]],
        [*KEY_LINES, END],
        [BEGIN, "Proc-Type: 4,ENCRYPTED\n", *KEY_LINES, END],
    ],
    ids=["whole", "without its end", "without its start", "with a header"],
)
def test_a_private_key_goes_and_the_text_around_it_stays(lines, gap):
    text = f"Sign with\n{gap.join(lines)}\non Fridays"

    result = masked(text)

    assert not any(line[:7] in result for line in KEY_LINES)
    assert result.startswith("Sign with\n") and result.endswith("\non Fridays")
    assert result.count("\n") == text.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        f"Commit {noise(40, HEX)} leaked the token, see sha256:{noise(64, HEX)}",
        "The test tenant's api_key: 3f2b8c1e-9d4a-4e7b-a6c5-0b1d2e3f4a5b",
        "Set GITHUB_TOKEN and AWS_SECRET_ACCESS_KEY before a release",
        'api_key = os.environ["PAYMENTS_API_KEY"]; token = settings.oauth2_refresh_token',
        "password = hash_v2(raw); password: string; password=$DB_PASSWORD",
        "Clone ssh://git@example.com:2222/team/shop.git and open https://example.com:8443/@dana",
        "postgres://user:password@host, postgres://u:${PASS}@host or postgres://u:<password>@host",
        "The task-runner-configuration-for-nightly-builds job uses sk-learn-tutorial-for-beginners",
        "Send Authorization: Bearer YOUR_ACCESS_TOKEN, as bearer authentication asks",
        "A token looks like gh" + "p_" + "x" * 36,
        "The password is argon2id-hashed, and the secret is /run/secrets/db2password",
        f"Such files start with {BEGIN} and end with {END}",
        f"-----BEGIN PUBLIC KEY-----\n{noise(64)}\n-----END PUBLIC KEY----- goes with the PRIVATE KEY",
    ],
)
def test_what_only_resembles_a_credential_stays(text):
    assert masked(text) == text


pieces = st.sampled_from([*TOKENS, BEGIN, END, *KEY_LINES, MARK, "password=", "Bearer ", "a://b:", *"@ \n\r\"_'"])


@given(st.lists(pieces | st.text(max_size=3), max_size=10).map("".join))
def test_masking_keeps_the_lines_and_is_done_at_once(text):
    once = masked(text)

    assert masked(once) == once
    assert len(once.splitlines()) == len(text.splitlines())


@pytest.mark.parametrize("unit", ["a", "eyJ-", "sk-", "://a:", "token=", "password ", "curl ", BEGIN, "a" * 16 + " "])
def test_a_long_repetitive_text_takes_no_longer_than_its_length_explains(unit):
    text = "PRIVATE KEY @ " + unit * (200_000 // len(unit))
    start_s = time.process_time()

    masked(text)

    assert time.process_time() - start_s < 2
