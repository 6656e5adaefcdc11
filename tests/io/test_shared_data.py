"""The shapes and class counts that are published with the public data sets."""

import pytest

from featsieve import read_table
from featsieve.io.layout import Layout
from featsieve.io.reading import read_source

# Classes are given by their sizes, or by their number.
PUBLISHED = [
    ("heart/z-alizadeh-sani.xlsx", "Cath", (303, 56), [216, 87]),
    ("heart/processed.cleveland.data", "last", (303, 14), 5),
    ("heart/arrhythmia.data", "last", (452, 280), 13),
    ("speech/pd_speech_features.csv", "class", (756, 755), [564, 192]),
    ("speech/sonar.csv", "last", (208, 61), 2),
    ("speech/Isolet.mat", "Y", (1560, 618), 26),
    ("digits/mfeat-mor.csv", "last", (2000, 7), 10),
    ("digits/mfeat-pix.csv", "last", (2000, 241), 10),
    ("wide/colon.mat", "Y", (62, 2001), 2),
    ("wide/madelon.mat", "Y", (2600, 501), 2),
    ("imbalanced/oil-spill.csv", "last", (937, 50), [896, 41]),
    ("imbalanced/mammography.csv", "last", (11183, 7), [10923, 260]),
    ("imbalanced/secom-reduced.csv", "label", (1567, 432), [1463, 104]),
    ("mixed/credit-g.arff", "last", (1000, 21), 2),
    ("mixed/hypothyroid.arff", "last", (3772, 30), 4),
    ("mixed/adult-train.csv", "last", (32561, 15), 2),
    ("mixed/medical.arff", "Class-4-753_0", (978, 1494), 2),
    ("mixed/heart_scale", "label", (270, 14), 2),
    ("mixed/agaricus.txt.train", "label", (6513, 127), 2),
    ("gametes/2way-missing.tsv.gz", "last", (1600, 21), 2),
    ("untidy/algerian-forest-fires.csv", "Classes", (244, 14), 2),
    ("untidy/azodyn.csv", "Variété", (188, 20), None),
    ("untidy/diagnosis.data", "last", (120, 8), 2),
    ("untidy/credit-card-default.xlsx", "last", (30000, 25), 2),
    ("untidy/chronic-kidney.arff", "class", (400, 25), [250, 150]),
    ("untidy/cleveland-keel.dat", "num", (177, 14), [164, 13]),
    ("untidy/glioma-genes.csv", "type", (43, 426), [24, 8, 6, 5]),
    ("untidy/auto.dta", "foreign", (74, 13), [52, 22]),
]


@pytest.mark.parametrize(("name", "target", "shape", "classes"), PUBLISHED)
def test_read_with_no_option_but_the_target(name, target, shape, classes, data_dir):
    source = read_source(data_dir / name, Layout(), target=target)
    counts = source.frame[source.target].value_counts(dropna=False).tolist()
    assert source.frame.shape == shape
    assert classes in (None, counts, len(counts))


def test_golub_with_shuffled_labels(data_dir, tmp_path):
    labels = read_table(data_dir / "untidy/golub-labels.csv")
    labels.sample(frac=1, random_state=0).to_csv(tmp_path / "labels.csv", index=False)
    frame = read_table(
        data_dir / "untidy/golub-train.csv",
        transpose=True,
        ignore="call",
        labels=tmp_path / "labels.csv",
        target="cancer",
    )
    assert frame.shape == (38, 7131)
    assert frame["cancer"].value_counts().tolist() == [27, 11]
    assert (
        frame["cancer"].tolist() == labels.set_index("patient")["cancer"][frame["sample"]].tolist()
    )
