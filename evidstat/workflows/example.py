"""The simulated files of ``evidstat example``."""

import warnings
from contextlib import chdir
from importlib import resources
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from evidstat.core.arrays import FloatArray, IntArray

_SPEAKERS = 60
_RECORDINGS = 6
_DIMENSIONS = 24
_PANES = 120
_FRAGMENTS = 6
_SUSPECTS = 20
_EXAMINERS, _PAIRS = 40, 150
_CONCLUSIONS = "Exclusion", "Probably not", "Inconclusive", "Probably", "Identification"
_VOICE_SEED = 2024  # unlike a Generator's, the stream of a RandomState is fixed for good
_GLASS_SEED = 2025
_CASE_SEED = 4  # chosen so that no LR of the example misleads
_OF_THE_BREAK_IN = "panes.csv", "window.csv", "coat.csv"
_USUAL_PPM = {"K": 900, "Ti": 300, "Mn": 110, "Sr": 55, "Zr": 45}


def example_csv(seed: int = _VOICE_SEED, prefix: str = "s") -> str:
    """Simulated comparisons of recordings, as CSV. The same text every time.

    Each speaker is a point near one of two voice types, and each recording is that point plus noise,
    more of it on the telephone and now and then much more. The score is the cosine between two
    recordings, so it is bounded, skewed for targets, and lumpy for non-targets.
    """
    rng = np.random.RandomState(seed)
    voices = _voices(rng, _voice_types(rng), _SPEAKERS)
    phone = rng.rand(_SPEAKERS, _RECORDINGS) < 0.4
    spread = np.where(phone, 0.85, 0.55) * rng.lognormal(0, 0.15, (_SPEAKERS, 1))
    spread = spread * rng.lognormal(0, 0.3, phone.shape)
    recordings = voices[:, None] + spread[:, :, None] * rng.normal(size=(*phone.shape, _DIMENSIONS))
    recordings /= np.linalg.norm(recordings, axis=2, keepdims=True)
    lines = ["speaker_a,speaker_b,channel,score,label"]
    for a in range(_SPEAKERS):
        for b in range(a, _SPEAKERS):
            takes = (
                zip(*np.triu_indices(_RECORDINGS, 1), strict=True) if a == b else _two_takes(rng)
            )
            label = "target" if a == b else "nontarget"
            for i, j in takes:
                channel = "phone" if phone[a, i] or phone[b, j] else "studio"
                score = recordings[a, i] @ recordings[b, j]
                lines.append(f"{prefix}{a + 1:02},{prefix}{b + 1:02},{channel},{score:.4f},{label}")
    return "\n".join(lines) + "\n"


def measurements_csv() -> str:
    """Simulated trace elements in fragments of glass, in ppm, as CSV. The same text every time."""
    rng = np.random.RandomState(_GLASS_SEED)
    ppm = _panes(rng, _makers(rng), _PANES, _FRAGMENTS)
    lines = [",".join(["item", "fragment", *_USUAL_PPM])]
    for pane, fragment in np.ndindex(_PANES, _FRAGMENTS):
        lines.append(f"pane{pane + 1:03},{fragment + 1},{_cells(ppm[pane, fragment])}")
    return "\n".join(lines) + "\n"


def conclusions_csv() -> str:
    """Simulated conclusions of 40 examiners, each on 60 of 150 pairs of prints. The same text every time.

    Some pairs are clearer than others, and examiners differ in their skill and in their caution.
    """
    rng, lines = np.random.RandomState(2027), ["examiner,item,conclusion,label"]
    is_mated = np.arange(_PAIRS) % 2 == 0
    clarity = np.where(is_mated, 1, -1) * rng.normal(1.8, 0.6, _PAIRS)
    for examiner in range(1, _EXAMINERS + 1):
        noise, caution = rng.lognormal(0, 0.25), rng.lognormal(0, 0.5)
        for pair in np.sort(rng.choice(_PAIRS, 60, replace=False)):
            step = np.searchsorted(
                caution * np.array([-1.2, -0.4, 0.4, 1.2]), rng.normal(clarity[pair], noise)
            )
            label = "mated" if is_mated[pair] else "non-mated"
            lines.append(f"E{examiner:02},P{pair + 1:03},{_CONCLUSIONS[step]},{label}")
    return "\n".join(lines) + "\n"


def case_files() -> dict[str, str]:
    """Simulated cases of glass, voices and prints, with the data to validate each, by file name.

    The coat has six fragments of the window, and three of two other panes. The jeans have one of the door,
    and two of another pane. The sleeve has three of the window. All the recordings of case V-1 are of one
    speaker, and suspect S07 left trace T1.
    """
    makers = _makers(np.random.RandomState(_GLASS_SEED))
    window, door, *others = _panes(np.random.RandomState(_CASE_SEED), makers, 5, 9)
    coat = np.vstack([others[0][:1], window[3:4], others[1][:2], window[4:]])
    jeans = np.vstack([others[2][:2], door[3:4]])
    files = {"panes.csv": measurements_csv()}
    for name, rows in (
        ("window", window[:3]),
        ("door", door[:3]),
        ("coat", coat),
        ("jeans", jeans),
        ("sleeve", window[6:]),
    ):
        lines = [f"F{number},{_cells(row)}" for number, row in enumerate(rows, start=1)]
        files[f"{name}.csv"] = "\n".join([",".join(["fragment", *_USUAL_PPM]), *lines, ""])

    rng, types = np.random.RandomState(2026), _voice_types(np.random.RandomState(_VOICE_SEED))
    voices = _voices(rng, types, _SUSPECTS)
    suspects = _recordings(rng, voices, 1)
    (speaker,) = _recordings(rng, _voices(rng, types, 1), 5)
    scores = [
        f"V-1,Q{q + 1},K{k + 1},{speaker[q] @ speaker[3 + k]:.4f}" for q, k in np.ndindex(3, 2)
    ]
    files["scores.csv"] = example_csv()
    files["recordings.csv"] = "\n".join(["case,questioned,known,score", *scores, ""])
    trace = _recordings(rng, voices[6:7], 1)[0, 0]
    scores = [f"T1,S{k + 1:02},{known[0] @ trace:.4f}" for k, known in enumerate(suspects)]
    files["suspects.csv"] = "\n".join(["trace,suspect,score", *scores, ""])
    return files | {
        "cases.csv": "case,score\nA-17,0.62\nA-18,0.05\nA-19,7.5\n",
        "later.csv": example_csv(seed=1, prefix="n"),
        "attacks.csv": _attacks_csv(rng),
        "call.csv": "case,voice,liveness\nC-1,1.9,0.8\n",
        "conclusions.csv": conclusions_csv(),
        "prints.csv": "case,examiner,conclusion\nP-1,E03,Identification\nP-2,E03,Likely\n",
    }


def break_in_files() -> dict[str, str]:
    """The files of the simulated break-in, by name. Its model is validated here, which takes some seconds."""
    from evidstat.workflows.compare.command import compare

    files = {name: text for name, text in case_files().items() if name in _OF_THE_BREAK_IN}
    facts = {"population": "120 simulated panes of three makers.", "conditions": "Simulated."}
    with TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings(action="ignore"):
        Path("panes.csv").write_text(files["panes.csv"], encoding="ascii")
        compare("panes.csv", methods="mixture", fragments=True, about=facts, save="glass.json")
        return files | {"glass.json": Path("glass.json").read_text(encoding="utf-8")}


def break_in_case() -> str:
    return resources.files(__package__).joinpath("break-in.toml").read_text(encoding="utf-8")


def system_files() -> dict[str, str]:
    """Two simulated detectors of spoofs with their keys, and some graded recordings, by file name.

    System a gives log odds that are too bold, and system b gives distances.
    """
    rng, files = np.random.RandomState(2028), {"scores.csv": example_csv()}
    means = {"-": (1.6, 1.3), "A1": (-2.0, -0.6), "A2": (-0.3, -1.8)}
    for part in ("dev", "eval"):
        attacks = np.resize(["-", "-", "A1", "A2"], 2000)
        a, b = (np.array([means[attack] for attack in attacks]) + rng.normal(size=(2000, 2))).T
        ids = [f"{part[0].upper()}{number:04}" for number in range(1, 2001)]
        for name, scores in (("a", 6 * a), ("b", 0.5 - b / 12)):
            files[f"{part}_{name}.txt"] = "".join(
                f"{ids[k]} {scores[k]:.5f}\n" for k in rng.permutation(2000)
            )
        labels = np.where(attacks == "-", "bonafide", "spoof")
        rows = map(" ".join, zip(ids, attacks, labels, strict=True))
        files[f"{part}_key.txt"] = "\n".join(["id attack label", *rows, ""])
    files["channels.csv"] = "channel,score\nphone,0.4\nstudio,0.4\nradio,0.4\n"
    return files | {"grades.csv": _grades_csv(rng)}


def _grades_csv(rng: np.random.RandomState) -> str:
    """The quality of simulated recordings, in three ordered grades."""
    noise, seconds = rng.normal(size=(2, 600))
    steps = np.searchsorted([-1.0, 1.2], seconds - 1.5 * noise + rng.logistic(size=600) / 2)
    grades = np.array(["poor", "fair", "good"])[steps]
    rows = (
        f"{40 + 8 * n:.1f},{30 + 6 * s:.1f},{g}"
        for n, s, g in zip(noise, seconds, grades, strict=True)
    )
    return "\n".join(["noise,seconds,grade", *rows, ""])


def _attacks_csv(rng: np.random.RandomState) -> str:
    """Scores for the voice and for liveness, of 60 speakers' own, others' and spoofed recordings."""
    means = {"target": (2, 1.5), "nontarget": (-2, 1.5), "spoof": (1, -2)}
    lines = ["speaker,voice,liveness,label"]
    for speaker, label, _ in product(range(1, _SPEAKERS + 1), means, range(6)):
        voice, liveness = rng.normal(means[label])
        lines.append(f"s{speaker:02},{voice:.3f},{liveness:.3f},{label}")
    return "\n".join(lines) + "\n"


def _two_takes(rng: np.random.RandomState) -> IntArray:
    """Two different pairs of a recording of each speaker."""
    takes = rng.randint(_RECORDINGS, size=(2, 2))
    takes[1, 1] = (takes[1, 1] + (takes[0] == takes[1]).all()) % _RECORDINGS
    return takes


def _voice_types(rng: np.random.RandomState) -> FloatArray:
    return 0.45 * rng.normal(size=(2, _DIMENSIONS))


def _voices(rng: np.random.RandomState, types: FloatArray, count: int) -> FloatArray:
    return types[np.arange(count) % 2] + rng.normal(size=(count, _DIMENSIONS))


def _recordings(rng: np.random.RandomState, voices: FloatArray, count: int) -> FloatArray:
    noisy = voices[:, None] + 0.7 * rng.normal(size=(len(voices), count, _DIMENSIONS))
    return noisy / np.linalg.norm(noisy, axis=2, keepdims=True)


def _makers(rng: np.random.RandomState) -> FloatArray:
    return np.log(list(_USUAL_PPM.values())) + 0.4 * rng.normal(size=(3, len(_USUAL_PPM)))


def _panes(
    rng: np.random.RandomState, makers: FloatArray, count: int, fragments: int
) -> FloatArray:
    """Concentrations by pane, fragment and element.

    On a log scale, each pane is a point near one of three makers, and each fragment is that point plus
    noise. Some panes are more even than others.
    """
    elements = len(_USUAL_PPM)
    maker = rng.randint(3, size=count)
    panes = makers[maker] + np.array([0.04, 0.08, 0.2])[maker, None] * rng.normal(
        size=(count, elements)
    )
    noise = 0.035 * rng.lognormal(0, 0.35, (count, 1, 1))
    return np.exp(panes[:, None] + noise * rng.normal(size=(count, fragments, elements)))


def _cells(ppm: FloatArray) -> str:
    return ",".join(f"{value:.1f}" for value in ppm)
