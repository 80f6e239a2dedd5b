"""From latitude and longitude to metres, so that a GPS position can be cut into cells."""

from __future__ import annotations

import cmath
import math

RADIUS, FLATTENING = 6378137.0, 1 / 298.257223563  # WGS 84
_N = FLATTENING / (2 - FLATTENING)
_SCALE = 0.9996 * RADIUS / (1 + _N) * (1 + _N**2 / 4)
_ECCENTRICITY = 2 * math.sqrt(_N) / (1 + _N)
_SERIES = (
    _N / 2 - 2 * _N**2 / 3 + 5 * _N**3 / 16,
    13 * _N**2 / 48 - 3 * _N**3 / 5,
    61 * _N**3 / 240,
)


def utm(latitude: float, longitude: float) -> tuple[float, float]:
    """Easting and northing in the zone of that longitude, by Krüger's series."""
    sine, turn = math.sin(math.radians(latitude)), math.radians(longitude % 6 - 3)
    tangent = math.sinh(math.atanh(sine) - _ECCENTRICITY * math.atanh(_ECCENTRICITY * sine))
    sphere = complex(
        math.atan2(tangent, math.cos(turn)), math.atanh(math.sin(turn) / math.hypot(1, tangent))
    )
    flat = sphere + sum([part * cmath.sin(2 * n * sphere) for n, part in enumerate(_SERIES, 1)])
    return 500_000 + _SCALE * flat.imag, _SCALE * flat.real + 10_000_000 * (latitude < 0)
