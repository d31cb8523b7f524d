from pydantic import Field

from labwright.core.schema import Record


class Sample(Record):
    mass: float
    """In grams."""
    label: str = Field(description="As printed.")
    """For programmers."""
    colour: str
    """By eye."""


class Part(Sample):
    colour: str = "red"
    parts: list["Part"] = []
    """What it is
    made of."""


def test_the_docstring_under_a_field_describes_it_in_the_schema():
    properties = Part.model_json_schema()["$defs"]["Part"]["properties"]

    assert {name: field.get("description") for name, field in properties.items()} == {
        "mass": "In grams.",
        "label": "As printed.",
        "colour": None,
        "parts": "What it is\nmade of.",
    }
