"""This module makes HDR10+ metadata (SMPTE ST 2094-40, profile B) as ITU-T T.35 user data.

The values describe no real picture. They are in range and consistent with each other, and follow a
ramp, so that a tool which drops, repeats or reorders them is found out.
"""

from synthetic.bitstream.bits import Field, packed
from synthetic.bitstream.sei import REGISTERED_USER_DATA, Message

# United States, Samsung, provider-oriented code 1, application 4, version 1.
_HEADER = b"\xb5\x00\x3c\x00\x01\x04\x01"
_TARGET_NITS = 400
_RAMP_PICTURES = 900
_PERCENTAGES = (1, 5, 10, 25, 50, 75, 90, 95, 99)
_BEZIER_ANCHORS = (102, 205, 307, 410, 512, 614, 717, 819, 922)


def peak(picture: int) -> int:
    """Return a picture's peak in tenths of cd/m2. It rises from 100 cd/m2 by 1 each picture."""
    return 1000 + 10 * (picture % _RAMP_PICTURES)


def hdr10plus(picture: int) -> Message:
    brightest = peak(picture)
    fields: list[Field] = [
        (2, 1),  # num_windows
        (27, _TARGET_NITS),  # targeted_system_display_maximum_luminance
        (1, 0),  # targeted_system_display_actual_peak_luminance_flag
        *[(17, brightest)] * 3,  # maxscl
        (17, brightest // 2),  # average_maxrgb
        *_distribution(brightest),
        (10, 0),  # fraction_bright_pixels
        (1, 0),  # mastering_display_actual_peak_luminance_flag
        (1, 1),  # tone_mapping_flag
        (12, 0),  # knee_point_x
        (12, 0),  # knee_point_y
        (4, len(_BEZIER_ANCHORS)),
        *[(10, anchor) for anchor in _BEZIER_ANCHORS],
        (1, 0),  # color_saturation_mapping_flag
    ]
    return Message(REGISTERED_USER_DATA, _HEADER + packed(fields))


def _distribution(brightest: int) -> list[Field]:
    values = {percentage: brightest * percentage // 100 for percentage in _PERCENTAGES}
    values |= {5: 0, 10: 255}  # Version 1 reserves these two slots, and fixes their values.
    fields = [(4, len(values))]
    for percentage, value in values.items():
        fields += [(7, percentage), (17, value)]
    return fields
