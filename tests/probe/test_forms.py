from aiclean_dagster.probe import probe
from tests.probe.drawn import draw


def test_names_beside_words_and_numbers_raise_a_question():
    (block,) = probe(draw(["公司|远川商贸", "注册资本|500", "员工|32", "车辆|4", "行业|批发"]))
    assert block.question.code == "header_or_data"


def test_mixed_values_under_a_header_word_are_a_table():
    (block,) = probe(draw(["指标|数值", "注册资本|500", "员工|32", "成立|2010-03-01", "行业|批发", "评级|优"]))
    assert not block.skip
    assert not block.question
    assert [header.label for header in block.headers] == ["指标", "数值"]
