"""Record what every command prints and writes, to hold a change of the inside against it.

Usage: [EVIDSTAT_DATA=...] python benchmarks/outputs.py FOLDER [EARLIER_FOLDER]

Run it before the change with one folder. Run it after with a new folder and that one, and it lists
every difference. Dates are left out, JSON is sorted, and numbers are cut to nine digits.
"""

import base64
import difflib
import json
import os
import re
import shlex
import shutil
import sys
import tempfile
import warnings
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

import evidstat as es
from evidstat_cli.main import main

CONTROLS = "--control cases/window.csv --control cases/door.csv"
RECOVERED = "--recovered cases/coat.csv --recovered cases/jeans.csv"
SIMULATED = """
example scores.csv
calibrate scores.csv --methods lda,qda,logistic,pav,kde --by channel --save two.json
calibrate scores.csv --methods lda,logistic --use logistic --require 'cllr<0.1' --save no.json
calibrate scores.csv --methods lda --no-source --scale ln --bootstrap 0 --json
calibrate three.csv --folds 2 --jobs 1 --use cda --by room --save three.json
calibrate three.csv --test more.csv --methods qda,logistic --require 'cavg<0.9'
calibrate classes.csv --scale prob --methods lda,logistic --save classes.json
calibrate odd.csv --scale lr --methods lda,qda,logistic --drop-missing --save odd.json
calibrate three.csv --methods pav
evaluate scores.csv --preset sre21 --by channel --require 'eer<5%' --require 'elub_upper>1'
evaluate scores.csv --stream --p-target 0.2 --c-miss 3 --require 'act_dcf<2'
evaluate scores.csv --require 'auc>1'
evaluate scores.csv --stream --require 'dev_pav<1'
evaluate classes.csv --by room --p-target 0.5 --p-target 0.1
evaluate odd.csv --scale lr --drop-missing --by room
evaluate bare.txt --key key.txt --json
ordinal grades.csv --folds 2 --jobs 1 --save grades.json
ordinal grades.csv --methods polr --per-class --conformal aps --alpha 0.02
apply two.json cases.csv --hp 'it is he' --hd 'it is another' --prior 0.2,0.8
apply two.json cases.csv --target nontarget --unbounded --out applied.csv
apply odd.json odd.csv --drop-missing --verbal-scale '1=a;10=b'
apply three.json more.csv --prior ash=1,birch=2,cedar=3
apply classes.json classes.csv
apply grades.json grades.csv --alpha 0.001
apply two.json cases.csv --interval --report casework
apply two.json scores.csv --submit submitted.csv
apply three.json far.csv --target ash --nontarget birch=2 --nontarget cedar=1 --report three
apply classes.json classes.csv --submit logs.csv
calibrate scores.csv --methods logistic --condition channel --use conditional --save channel.json
apply channel.json channels.csv --report channels
evaluate more.csv --model three.json --bootstrap 50
evaluate scores.csv --model channel.json --where channel=phone --require 'cllr<1' --bootstrap 50
evaluate three.csv --score f2 --target birch --nontarget ash=3 --nontarget cedar=1 --equalise room
example panes.csv --measurements
compare panes.csv --transform log10 --require 'cllr<0.5' --save glass.json
compare items.csv --recovered again.csv --background others.csv --folds 3 --save items.json
apply glass.json --control window.csv --recovered coat.csv --interval --report glass
apply glass.json --control window.csv --recovered coat.csv --detection-limit Mn=5 --report glass
apply glass.json --control window.csv --recovered window.csv --unbounded --prior 1,9
example cases --case
compare cases/panes.csv --transform log10 --methods mixture --fragments --bootstrap 50 --save mixed.json
apply mixed.json --control cases/window.csv --recovered cases/sleeve.csv --hp 'it is' --hd 'not' --report c1
apply mixed.json --control cases/window.csv --recovered cases/coat.csv --report c2
apply mixed.json --control cases/window.csv --recovered cases/coat.csv --despite recovered-scattered=Why
apply mixed.json --control cases/window.csv --recovered cases/coat.csv --fragments --interval --report c3
apply mixed.json {controls} {recovered} --fragments --hp 'it is' --hd 'not' --report c4
apply mixed.json {controls} {recovered} --hp '{recovered} is {control}' --hd 'not' --interval --report c5
apply mixed.json {controls} --control window.csv --recovered odd-coat.csv --fragments --report c6
apply mixed.json --control window.csv --recovered two-panes.csv --item item --report c7
apply glass.json {controls} --recovered cases/jeans.csv --fragments --about about-de.toml --report c8
apply mixed.json --control cases/window.csv --recovered cases/coat.csv --fragments --prior 1,9
apply mixed.json {controls} {recovered} --prior 1,9
apply two.json cases/recordings.csv --report c9
apply two.json cases/recordings.csv --combine case --prior 1,9 --report c10
apply two.json cases/suspects.csv --search trace --hp 'it is he' --hd 'it is another' --report c11
apply two.json traces.csv --search trace --drop-missing --report c12
apply two.json traces.csv --search trace --combine suspect --failure NA --despite out-of-range=X --report c13
apply two.json traces.csv --combine case --drop-missing --unbounded --report c14
apply two.json traces.csv --search case --failure NA --target nontarget
calibrate scores.csv --methods lda --where channel=phone --about about-de.toml --bootstrap 50 --save de.json
evaluate cases/later.csv --model de.json --bootstrap 50 --out later
apply de.json channels.csv --checked later/results.json --despite map-turns=Why --report c15
apply de.json cases/recordings.csv --combine case --interval --report c16
apply de.json cases/suspects.csv --search trace --interval --report c17
calibrate cases/conclusions.csv --score conclusion --source item --condition examiner --save own.json
apply own.json cases/prints.csv --interval --report c18
calibrate cases/attacks.csv --methods lda --bootstrap 50 --save attacks.json
apply attacks.json cases/call.csv --preset asvspoof5 --interval --prior 1,1,1 --report c19
apply three.json more.csv --where item=50,51 --target ash --combine item --report c20
apply channel.json channels.csv --combine score
evaluate cases/panes.csv --model mixed.json --bootstrap 50
inspect scores.csv --by channel
inspect bare.txt --key key.txt --json
inspect channel.json
inspect glass.json
inspect glass.json --json
inspect three.json --json
"""
REAL = """
calibrate data/cartridge.csv --methods lda,logistic,pav --scale log10 --save cartridge.json
calibrate data/sasv-dev.csv --test data/sasv-eval.csv.gz --methods lda,qda --bootstrap 50
calibrate data/vowels-pb52.csv --label vowel --methods lda,qda --bootstrap 50
compare data/glass-zadora.csv --bootstrap 50
evaluate data/voxceleb1-o.csv.gz --bootstrap 50
evaluate data/agnews-gpt2.csv.gz --bootstrap 50
evaluate --targets data/cartridge/LLR_KM.csv --nontargets data/cartridge/LLR_KNM.csv
"""


def write_inputs():
    rng = np.random.default_rng(0)
    codes, names = np.arange(600) % 3, np.array(["ash", "birch", "cedar"])
    x = rng.normal(size=(600, 3)) + 1.5 * np.eye(3)[codes]
    labelled = {"label": names[codes], "room": np.where(np.arange(600) < 2, "attic", "hall")}
    three = pd.DataFrame({"f1": np.exp(x[:, 0]), "f2": x[:, 1], "item": np.arange(600) // 9})
    three.assign(**labelled)[:400].to_csv("three.csv", index=False)
    three.assign(**labelled)[400:].to_csv("more.csv", index=False)
    classes = pd.DataFrame(es.aitchison.clr_inv(2 * x).round(3), columns=names)
    classes.assign(**labelled).to_csv("classes.csv", index=False)
    same = np.where(codes == 0, "SS", "DS")
    odd = pd.DataFrame({"lr": np.exp(x[:, 0]), "lr2": np.exp(-x[:, 0]), "label": same})
    odd.loc[[3, 6], "lr"] = 0, np.nan
    odd.assign(room=np.roll(labelled["room"], 1)).to_csv("odd.csv", sep=";", decimal=",")
    pairs = pd.DataFrame({"a": [f"m{k % 20}" for k in range(600)], "b": range(600)})
    pairs.assign(s=x[:, 0]).to_csv("bare.txt", sep=" ", header=False, index=False)
    pairs.assign(s=same)[:9:-1].to_csv("key.txt", sep=" ", header=False, index=False)
    grade = np.digitize(x[:, 0] + rng.normal(size=600), [-1, 0.5, 2])
    pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "grade": grade}).to_csv("grades.csv", index=False)
    Path("cases.csv").write_text(
        "case,score,bounded\nA,0.62,x\n=B,0.05,y\nC,7.5,z\n", encoding="utf-8"
    )
    Path("far.csv").write_text("case,f1,f2\nA,1,0\nB,900,-40\n", encoding="utf-8")
    Path("channels.csv").write_text("score,channel\n0.6,phone\n0.4,radio\n", encoding="utf-8")
    elements = "K,Ti,Mn,Sr,Zr\n"
    Path("window.csv").write_text(
        f"{elements}900,300,110,55,45\n930,290,115,54,47\n", encoding="utf-8"
    )
    Path("coat.csv").write_text(f"{elements}910,305,108,56,44\n400,700,0,20,90\n", encoding="utf-8")
    usual, other_units = "910,305,108,56,44\n", "0.09,0.03,0.01,0.005,0.004\n"
    Path("odd-coat.csv").write_text(
        f"{elements}{usual}905,299,111,57,45\n{other_units}", encoding="utf-8"
    )
    panes = f"a,{usual}a,905,299,111,57,45\nb,500,200,90,30,70\nb,505,204,92,31,69\n"
    Path("two-panes.csv").write_text(f"item,{elements}{panes}", encoding="utf-8")
    traces = (
        "A,T1,S1,0.7\nA,T1,S1,0.1\nA,T1,S2,NA\nA,T2,S1,9\nA,T2,S2,0.5\nB,T3,S1,0.9\nB,T3,S2,0\n"
    )
    Path("traces.csv").write_text(f"case,trace,suspect,score\n{traces}", encoding="utf-8")
    shutil.copy(Path(__file__).parents[1] / "examples" / "about-de.toml", ".")
    means = 3 * rng.normal(size=(40, 3)).repeat(3, axis=0)
    for name, centres in {"items": means, "again": means, "others": -means}.items():
        measured = pd.DataFrame(centres + rng.normal(size=means.shape), columns=list("KLM"))
        ids = [f"{'b' if name == 'others' else 'g'}{row // 3}" for row in range(len(means))]
        measured.assign(item=ids).to_csv(f"{name}.csv", index=False)


def library_printouts():
    three, grades = pd.read_csv("three.csv"), pd.read_csv("grades.csv")
    network = {"max_steps": 40, "random_state": 0}
    fits = [fit("label ~ f1 + f2", three, "item") for fit in (es.lda, es.qda, es.logistic)]
    fits += [es.cda("label ~ f1 + f2", three, **network), es.copoc("grade ~ .", grades, **network)]
    tests = (es.idempotence.calibration_test, es.idempotence.gaussian_test)
    things = fits + [test(fits[0].evidence(three), three.label) for test in tests]
    for thing in [*things, es.calibrate(three, methods="lda"), es.evaluate("scores.csv")]:
        tables = [table.to_csv() for table in (thing.tidy(), thing.glance(), thing.augment())]
        yield from (str(thing), repr(thing), thing.summary()._repr_html_(), *tables)
    for file in sorted(Path().glob("*.json")):
        yield str(es.load(file).summary())


def steady(text):
    """The text without what differs between two runs of one program."""
    if text.startswith("{"):
        document = {key: value for key, value in json.loads(text).items() if key != "sha256"}
        text = json.dumps(document, indent=1, sort_keys=True)
    text = re.sub(r'xml;base64,([^"]+)"', lambda found: base64.b64decode(found[1]).decode(), text)
    text = re.sub(r"\b[0-9a-f]{64}\b", "HASH", text)  # the files themselves are recorded
    text = re.sub(r"\d{4}(-|\\2d )\d\d.{10,30}?UTC", "", text)  # also as CSS spells it
    return re.sub(r"\d+\.\d{9,}(e-?\d+)?", lambda found: f"{round(float(found[0]), 11):.9g}", text)


def record(folder):
    folder.mkdir(parents=True)
    lines = SIMULATED.strip().splitlines()
    write_inputs()
    if data := os.environ.get("EVIDSTAT_DATA"):
        Path("data").symlink_to(data)
        lines += REAL.strip().splitlines()
    for number, line in enumerate(lines):
        words = shlex.split(
            line.replace("{controls} {recovered}", f"{CONTROLS} {RECOVERED}").replace(
                "{controls}", CONTROLS
            )
        )
        if words[0] not in ("example", "apply", "inspect") and "--out" not in words:
            words += ["--out", f"out{number}"]
        before = set(Path().rglob("*.*"))
        run = CliRunner().invoke(main, words, catch_exceptions=False)
        texts = {"stdout": run.stdout, "stderr": f"{line}\nstatus {run.exit_code}\n{run.stderr}"}
        written = set(Path().rglob("[!.]*.*")) - before
        texts |= {file.name: file.read_text(encoding="utf-8") for file in written}
        for name, text in texts.items():
            (folder / f"{number:02}-{name}").write_text(steady(text), encoding="utf-8")
    with warnings.catch_warnings(action="ignore"):
        (folder / "library").write_text(steady("\n".join(library_printouts())), encoding="utf-8")


def differences(earlier, later):
    for name in sorted({file.name for folder in (earlier, later) for file in folder.iterdir()}):
        files = [folder / name for folder in (earlier, later)]
        old, new = (f.read_text(encoding="utf-8").splitlines() if f.exists() else [] for f in files)
        yield from difflib.unified_diff(old, new, *map(str, files), n=0, lineterm="")


if __name__ == "__main__":
    folders = [Path(name).absolute() for name in sys.argv[1:]]
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        record(folders[0])
    if len(folders) > 1:
        found = list(differences(folders[1], folders[0]))
        print("\n".join(found) or "No differences.")
        sys.exit(bool(found))
