"""Every provider's price: whose it is, and that it is never a guess."""

import json
import subprocess
from datetime import UTC, datetime

import genai_prices
import pytest

from dsh_tui.catalog import list_prices
from dsh_tui.demo.writer import usage
from dsh_tui.projection.spending import TIER_STARTS
from tests.reading.logs import request

NOON = "2026-12-09 12:00"
TOKENS = usage(10_000, 10_000, 10_000)


def cost_of(home, provider, model, spent=TOKENS, moment=NOON):
    request(home.writer("a"), moment, spent, provider=provider, model=model)
    return home.listed()["a"]["cost"]


@pytest.mark.parametrize(
    ("provider", "model", "dollars", "is_assumed"),
    [
        ("deepseek-account", "deepseek-flash", 0.00753, False),
        ("deepseek-official", "deepseek-v4-flash-vision-exp", 0.00753, False),
        ("deepseek-official", "deepseek-v4-pro-0813", 0.02662, False),
        ("deepseek-official", "deepseek-reasoner", 0.004228, False),
        ("gateway", "deepseek-v4-flash", 0.00753, True),
        ("siliconflow", "deepseek-ai/DeepSeek-V4-Flash", 0.00753, True),
        ("openai", "gpt-5.6-terra", 0.142, False),  # 2 + 0.2 + 12
        ("openai-relay", "gpt-5.6-terra-high", 0.142, True),
        ("synthetic", "hf:moonshotai/Kimi-K3", 0.183, True),
        ("openrouter", "anthropic/claude-sonnet-4.6:nitro", 0.183, True),
        ("bedrock", "us.anthropic.claude-sonnet-4-6-v1:0", 0.183, True),
        ("gateway", "claude-sonnet-4-6[1m]", 0.183, True),
    ],
)
def test_a_model_is_known_through_a_gateways_names(home, provider, model, dollars, is_assumed):
    cost = cost_of(home, provider, model)
    assert (cost["amount"], cost["assumed_tokens"]) == (pytest.approx(dollars), 30_000 if is_assumed else 0)
    assert ("≈" in home.run("list")[1]) == is_assumed


@pytest.mark.parametrize(
    "model", ["gpt-5.6-terra-mini", "gpt", "kimi-k3:free", "deepseek-v4-flash-lite", "my-claude-sonnet-4-6", "/" * 500]
)
def test_a_name_that_only_looks_alike_stays_unpriced(home, model):
    assert cost_of(home, "gateway", model)["amount"] is None


@pytest.mark.parametrize("model", ["gpt-5.6-terra", "gpt-5.6-sol", "claude-sonnet-4-5", "gemini-3-pro-preview"])
@pytest.mark.parametrize("prompt", [30_000, 200_000, 200_001, 272_000, 272_001])
@pytest.mark.parametrize("moment", ["2026-09-01 12:00", NOON])
def test_tiers_dates_and_cache_writes_are_as_the_library_has_them(home, model, prompt, moment):
    spent = usage(prompt - 20_000, 15_000, 700) | {"cacheWriteTokens": 5000}
    theirs = genai_prices.calc_price(
        genai_prices.Usage(input_tokens=prompt, cache_read_tokens=15_000, cache_write_tokens=5000, output_tokens=700),
        model,
        genai_request_timestamp=datetime.fromisoformat(moment).replace(tzinfo=UTC),
    )
    assert cost_of(home, "gateway", model, spent, moment)["amount"] == pytest.approx(float(theirs.total_price))


def test_prompts_are_told_apart_wherever_a_list_price_changes():
    prices = filter(None, map(list_prices.list_price_of, list_prices._by_name()))
    assert {start for price in prices for period in price.periods for start, _ in period.tiers} <= set(TIER_STARTS)


def test_a_warm_command_does_not_import_the_price_library(home, monkeypatch):
    request(home.writer("a"), NOON, TOKENS, provider="gateway", model="gpt-5.6-terra")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")

    def run():
        return home.spawn("usage", "--json", stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True).communicate()

    (cold, cold_imports), (warm, warm_imports) = run(), run()
    assert json.loads(cold) == json.loads(warm)
    assert "genai_prices" in cold_imports and "genai_prices" not in warm_imports


def test_dollar_prices_reach_yuan_only_by_the_users_rate(home):
    home.config.write_text('[cost]\ncurrency = "CNY"\n')
    assert cost_of(home, "openai", "gpt-5.6-terra")["amount"] is None
    assert "cost.exchange_rate" in home.run("prices")[1]
    home.json("config", "cost.exchange_rate", "7")
    assert home.listed()["a"]["cost"]["amount"] == pytest.approx(0.994)
    assert "yuan to the dollar" in home.run("config", "cost.exchange_rate", "0.14")[2]


@pytest.mark.parametrize(
    ("words", "dollars"),
    [
        ("coder-large --input 2 --output $8 --cache-read 0.5", 0.105),
        ("CODER-* --input 2 --output 8", 0.12),
        ("team/* --like gpt-5.6-terra --times 1.1", 0.1562),
        ("* --free", 0),
        ("coder-large --free --since 2026-12-10", None),
        ("other/* --free", None),
    ],
)
def test_the_user_gives_a_price(home, words, dollars):
    cost_of(home, "team", "coder-large")
    home.config.write_text("# mine\n[cleanup]\nauto = false  # so far\n")
    home.json("prices", "set", *words.split())
    cost = home.listed()["a"]["cost"]
    assert (cost["amount"], cost["assumed_tokens"]) == (dollars and pytest.approx(dollars), 0)
    assert home.config.read_text().startswith("# mine\n[cleanup]\nauto = false  # so far\n")


@pytest.mark.parametrize("start", ["", "[cost]\nprices = []\n", '[cost]\nprices = [{model = "x", free = true}]\n'])
def test_the_closest_pattern_applies_and_can_be_replaced_and_removed(home, start):
    cost_of(home, "team", "coder-large")
    home.config.write_text(start)
    home.json("prices", "set", "coder-large", "--input", "9", "--output", "9")
    home.json("prices", "set", "coder-large", "--input", "1", "--output", "1")
    home.json("prices", "set", "*", "--free")
    (row,) = home.json("prices")["rows"]
    assert (row["price"]["source"], row["price"]["of"], row["cost"]["amount"]) == ("own", "coder-large", 0.03)
    home.json("prices", "unset", "coder-large")
    assert home.listed()["a"]["cost"]["amount"] == 0


def test_a_price_that_matches_nothing_is_pointed_out(home):
    cost_of(home, "team", "coder-large")
    assert "matches no model" in home.run("prices", "set", "coder-lagre", "--free")[1]
    assert [each["pattern"] for each in home.json("prices")["unused"]] == ["coder-lagre"]


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("set m --input 1,5 --output 2", '"1,5"'),
        ("set m --input=-1 --output 2", '"-1"'),
        ("set m --input nan --output 2", '"nan"'),
        ("set m --input ¥1 --output 2", "USD"),
        ("set m --input 1", "output"),
        ("set m --free --like kimi-k3", "one of three"),
        ("set m --like no-such-model", "no-such-model"),
        ("set gpt-.* --free", '"gpt-.*"'),
        ("set --free", "name the model"),
        ("--free", "prices set"),
        ("unset m", '"m"'),
    ],
)
def test_a_bad_price_is_named_and_nothing_is_written(home, words, names):
    status, _, err = home.run("prices", *words.split())
    assert status in (2, 3) and names in err and home.config.read_text() == ""
