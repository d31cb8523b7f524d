STANDARD = 9.80665
GAIN = 0.03


def to_si(reading):
    """Express a reading on the standard scale."""
    return STANDARD + GAIN * (reading - STANDARD)
