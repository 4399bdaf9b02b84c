"""These are the built-in fixtures. Each has one defect, and whatever its container forces.

To add one, add a line to the table of its topic.
"""

from collections.abc import Mapping
from types import MappingProxyType

from synthetic.fixture import Fixture
from synthetic.library import containers, deep, faults, file_names, pictures, tracks

FIXTURES: Mapping[str, Fixture] = MappingProxyType(
    {
        fixture.name: fixture
        for topic in (containers, pictures, tracks, faults, deep, file_names)
        for fixture in topic.FIXTURES
    }
)
