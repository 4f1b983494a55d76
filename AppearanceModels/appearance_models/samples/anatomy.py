"""An upper abdomen in contrast CT, drawn from simple shapes in LPS millimetres.

The liver borders lung, fat, muscle and rib. Ribs and vertebrae repeat, and bowel loops resemble the kidneys, so that a
lone detector is easily fooled.
"""

import numpy as np

from ..imaging.segmentation import Label
from .painting import Canvas, Shape, blend, carve, ellipsoid, rod

LIVER = Label("liver", 1, (0.87, 0.51, 0.4))
RIGHT_KIDNEY = Label("right kidney", 2, (0.36, 0.68, 0.89))
LEFT_KIDNEY = Label("left kidney", 3, (0.95, 0.8, 0.3))
LABELS = {label.value: label for label in (LIVER, RIGHT_KIDNEY, LEFT_KIDNEY)}

_FAT, _MUSCLE, _LUNG, _GAS, _BLOOD, _BONE, _MARROW = -100, 50, -830, -950, 210, 650, 230
_SPINE_Y, _VERTEBRA = 42, 30


def draw(canvas: Canvas, random: np.random.Generator) -> None:
    _draw_wall(canvas, random)
    _draw_chest(canvas, random)
    _draw_gut(canvas, random)
    kidneys = {label: _kidney(side, random) for side, label in ((-1, RIGHT_KIDNEY), (1, LEFT_KIDNEY))}
    _draw_liver(canvas, random, kidneys[RIGHT_KIDNEY][0])
    for label, (outline, sinus) in kidneys.items():
        _draw_kidney(canvas, label, outline, sinus)
    _draw_spine(canvas)


def _cavity(points: np.ndarray) -> np.ndarray:
    x, y, z = points
    return (np.sqrt((x / 122) ** 2 + (y / 80) ** 2 - 0.25 * np.minimum((x * y / 9760) ** 2, 1)) - 1) * 92 - 0.03 * z


def _below_diaphragm(points: np.ndarray) -> np.ndarray:
    x, y, z = points
    right, left = 64 - ((x + 52) ** 2 + (y + 8) ** 2) / 125, 50 - ((x - 52) ** 2 + y**2) / 135
    return 0.75 * blend(z - right, z - left, 30)


def _column(points: np.ndarray, x: float, y: float, radius: float, flattening: float = 1.0) -> np.ndarray:
    """A tube along the body; one off the midline is mirrored."""
    return np.sqrt(((abs(points[0]) - x) / flattening) ** 2 + (points[1] - y) ** 2) - radius


def _draw_wall(canvas: Canvas, random: np.random.Generator) -> None:
    fat = random.uniform(19, 27)

    def ribs(points: np.ndarray) -> np.ndarray:
        x, y, z = points
        level = z - 0.45 * (y - 70)
        across = np.sqrt(((level % _VERTEBRA - _VERTEBRA / 2) / 1.6) ** 2 + (_cavity(points) - 5) ** 2) - 4
        return np.maximum(across, np.maximum(-50 - level + 0.3 * (y - 70), 24 - abs(x)))

    canvas.paint(lambda points: _cavity(points) - fat - 2, 20)
    canvas.paint(lambda points: _cavity(points) - fat, _FAT)
    canvas.paint(lambda points: blend(_cavity(points) - 11, _column(points, 27, 79, 17, 1.4), 10), _MUSCLE)
    canvas.paint(lambda points: carve(_cavity(points), _column(points, 0, 80, 24, 2), 10), _FAT + 5)
    canvas.paint(ribs, _BONE)


def _draw_chest(canvas: Canvas, random: np.random.Generator) -> None:
    def lungs(points: np.ndarray) -> np.ndarray:
        chest = carve(_cavity(points), _below_diaphragm(points) - 1, 4)
        return carve(chest, blend(abs(points[0]) - 16, _column(points, 0, 72, 26, 1.5), 10), 8)

    canvas.paint(lungs, _LUNG)
    for side in (-1, 1):
        for _ in range(7):
            end = np.array([side * random.uniform(50, 100), random.uniform(-35, 55), random.uniform(62, 90)])
            canvas.paint(rod(np.array([side * 25, 15, 115]), end, 1.8), -100)
    centre = random.normal((20, -30, 84), 2)
    canvas.paint(ellipsoid(centre, (52, 37, 36), (0, 0, -0.5)), 90)
    canvas.paint(ellipsoid(centre + np.array([14, 2, 2]), (26, 18, 22), (0, 0, -0.6)), _BLOOD)
    canvas.paint(ellipsoid(centre + np.array([-20, -2, 2]), (20, 14, 22), (0, 0, -0.8)), _BLOOD - 30)


def _draw_gut(canvas: Canvas, random: np.random.Generator) -> None:
    for place in ((-62, -35, -82), (-18, -42, -62), (28, -48, -76), (72, -30, -52), (8, -14, -88), (92, -4, -88)):
        centre, radii, turn = (
            random.normal(place, 5),
            random.uniform((14, 13, 22), (20, 17, 36)),
            random.normal(0, 0.6, 3),
        )
        loop = ellipsoid(centre, radii, turn.tolist())
        canvas.paint(loop, 150)
        canvas.paint(_shrunk(loop, 5), random.choice([60, 90, _GAS], p=[0.4, 0.4, 0.2]))
    stomach = ellipsoid(
        random.normal((56, -22, 6), 2), random.uniform(0.85, 1.05) * np.array([29, 36, 36]), (0.5, 0, 0)
    )
    level = random.uniform(-42, -26)
    canvas.paint(stomach, 95)
    canvas.paint(_shrunk(stomach, 5), 15)
    canvas.paint(lambda points: np.maximum(stomach(points) + 5, points[1] - level), _GAS)
    canvas.paint(ellipsoid(random.normal((22, -4, -32), 2), (44, 10, 13), (0, -0.25, 0.35)), 100)
    spleen = ellipsoid(random.normal((88, 34, 4), 2), random.uniform(0.9, 1.1) * np.array([19, 38, 40]), (0, 0, 0.6))
    canvas.paint(lambda points: carve(spleen(points), -np.maximum(_cavity(points), _below_diaphragm(points)), 8), 135)


def _draw_liver(canvas: Canvas, random: np.random.Generator, kidney: Shape) -> None:
    right = ellipsoid((-72, -2, 8), random.normal((58, 72, 76), 3), (0, 0.2, 0))
    left = ellipsoid(random.normal((-8, -44, 26), 3), random.normal((62, 28, 30), (5, 2, 2)), (0, -0.15, -0.1))
    gallbladder = ellipsoid(random.normal((-48, -38, -30), 2), (13, 16, 22), (-0.5, 0, 0))
    underside = random.normal(-2, 3)

    def liver(points: np.ndarray) -> np.ndarray:
        x, y, z = points
        lobes = blend(right(points), left(points), 22)
        lobes = carve(lobes, 0.8 * (z - underside - 0.62 * np.minimum(x + 12, 6) - 0.1 * y), 14)
        lobes = carve(lobes, -np.maximum(_cavity(points), _below_diaphragm(points)), 8)
        return carve(lobes, np.minimum(kidney(points) - 4, gallbladder(points)), 8)

    canvas.paint(gallbladder, 10)
    canvas.paint(liver, random.normal(112, 5), LIVER.value)
    for root, ends in (
        ((-24, 14, 48), ((-98, 22, 8), (-72, -42, 8), (10, -48, 30))),
        ((-30, -6, 2), ((-92, -18, 22), (-90, 12, -24), (-22, -48, 28))),
    ):
        for end in ends:
            canvas.paint(rod(np.array(root), random.normal(end, 5), 3.2), 175, within=LIVER.value)
    lesion = ellipsoid(random.uniform((-92, -30, 0), (-55, 25, 32)), random.uniform(7, 14, 3))
    canvas.paint(lesion, 45, within=LIVER.value)


def _kidney(side: int, random: np.random.Generator) -> tuple[Shape, Shape]:
    """The outline of a bean, and its sinus."""
    centre = random.normal((side * 58, 34, -46 + 6 * side), (2, 2, 4))
    turn = random.normal((-0.15, -0.2 * side, 0.5 * side), 0.07).tolist()
    radii = random.normal((25, 20, 41), (1.2, 1, 2.5))
    body, sinus = ellipsoid(centre, radii, turn), ellipsoid(centre + np.array([-20 * side, -11, 0]), (16, 7, 13), turn)
    return lambda points: carve(body(points), sinus(points), 10), sinus


def _draw_kidney(canvas: Canvas, label: Label, outline: Shape, sinus: Shape) -> None:
    def pyramids(points: np.ndarray) -> np.ndarray:
        return outline(points) + 7 + 3 * np.sin(points[2] / 2.9) * np.sin(points[0] / 5 + points[1] / 4)

    canvas.paint(_shrunk(outline, -3), _FAT, within=0)
    canvas.paint(outline, 195, label.value)
    canvas.paint(pyramids, 125, within=label.value)
    canvas.paint(_shrunk(sinus, 8), 150, within=0)


def _draw_spine(canvas: Canvas) -> None:
    def from_disc(points: np.ndarray) -> np.ndarray:
        return _VERTEBRA / 2 - abs(points[2] % _VERTEBRA - _VERTEBRA / 2)

    def bodies(points: np.ndarray) -> np.ndarray:
        return np.maximum(_column(points, 0, _SPINE_Y, 16, 1.2) + 0.15 * from_disc(points), 3 - from_disc(points))

    def arches(points: np.ndarray) -> np.ndarray:
        ring = abs(_column(points, 0, _SPINE_Y + 23, 10)) - 2.5
        return np.maximum(blend(ring, _column(points, 0, _SPINE_Y + 43, 11, 0.3), 4), 6 - from_disc(points))

    canvas.paint(lambda points: _column(points, 27, _SPINE_Y + 4, 0) + 0.11 * (points[2] + 10), _MUSCLE)
    canvas.paint(lambda points: np.hypot(points[0] - 10, points[1] - 14) - 10, _BLOOD)
    canvas.paint(lambda points: np.hypot((points[0] + 20) / 1.2, points[1] - 13) - 8, 160)
    canvas.paint(lambda points: np.minimum(_column(points, 0, _SPINE_Y, 15, 1.2), _column(points, 0, 65, 10)), 70)
    canvas.paint(bodies, _BONE)
    canvas.paint(_shrunk(bodies, 2.5), _MARROW)
    canvas.paint(arches, _BONE)


def _shrunk(shape: Shape, depth: float) -> Shape:
    return lambda points: shape(points) + depth
