"""Every reader of YAML takes a mistake in it as a refusal, and never prints the text."""

import pytest

from brainconnect import InvalidRequest
from brainconnect.features.code.lenses import lens_file
from brainconnect.features.importing import markdown_file
from brainconnect.features.mirror import fact_file
from brainconnect.features.skills import markdown


def page(front_matter):
    return f"---\n{front_matter}\n---\nThe timeout is 30 seconds.\n"


@pytest.mark.parametrize(
    "mistake", [r'a: "\U99999999"', r'a: "\U00110000"', "%YAML 1.3\n--- {a: b}", "{[[a]]: b}"]
)
def test_what_trips_the_library_up_is_refused_like_any_other_mistake(mistake):
    assert markdown_file.split_front_matter(page(mistake))[0] is None
    with pytest.raises(InvalidRequest, match="not valid YAML"):
        fact_file.parse_fact_file(page(mistake).encode())
    with pytest.raises(InvalidRequest, match="front matter cannot be read"):
        markdown.parse_document("deploys", page(mistake))
    with pytest.raises(InvalidRequest, match=r"not YAML|Line 1"):
        lens_file.parse_lens_file(mistake)


@pytest.mark.parametrize("mistake", ["a: !!bool maybe", "a: !!omap [{b: 1}, {b: 2}]"])
def test_a_value_that_is_not_of_its_type_is_refused_in_the_mirror(mistake):
    with pytest.raises(InvalidRequest, match="not valid YAML"):
        fact_file.parse_fact_file(page(mistake).encode())


def test_a_mistake_in_the_mirror_is_named_by_its_line_in_the_file():
    with pytest.raises(InvalidRequest, match="see line 3"):
        fact_file.parse_fact_file(page("a: b\nc: d: e").encode())


def test_a_reused_anchor_prints_no_line_of_the_file(recwarn):
    properties, _ = markdown_file.split_front_matter(
        page("user: &x ada\npassword: &x made-up-value-123")
    )
    assert properties["user"] == "ada"
    assert [str(warning.message) for warning in recwarn] == []
