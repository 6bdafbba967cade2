import pytest

from ssh_guard.readonly.classify import classify
from tests.support.rule_examples import RULES, examples


@pytest.mark.parametrize(("family", "program"), RULES, ids=[f"{family}-{program}" for family, program in RULES])
def test_a_rule_gives_each_example_its_verdict(family, program):
    expected = list(examples(RULES[family, program]))
    assert expected, "every rule needs examples"
    judged = [(classify(command), verdict, command) for verdict, command in expected]
    wrong = [(command, verdict, got.verdict, got.reason) for got, verdict, command in judged if got.verdict != verdict]
    assert wrong == []
