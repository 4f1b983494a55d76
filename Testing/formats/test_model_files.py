import io
import json
import zipfile
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest

import appearance_models as am
from appearance_models.errors import InputError
from appearance_models.formats.aam import MODEL_FORMAT
from appearance_models.formats.mpam import PRIOR_FORMAT
from appearance_models.formats.schema import Record
from appearance_models.inspection.features import BoundaryFeatures
from appearance_models.segmentation.features import VoxelFeatures
from stored_models.make import FOLDER

FORMATS = {"aam": MODEL_FORMAT, "mpam": PRIOR_FORMAT}


def members_of(suffix):
    kind, file = FORMATS[suffix], io.BytesIO()
    kind.write(kind.load(FOLDER / f"version-1.{suffix}"), file)
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def read(suffix, members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return FORMATS[suffix].read(file, "x")


def records(schema):
    if isinstance(schema, Record):
        yield schema
        for field in schema.fields.values():
            yield from records(field.schema)
    elif hasattr(schema, "item"):
        yield from records(schema.item)


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_schema_stores_every_field_of_its_classes(suffix):
    for record in (each for each in records(FORMATS[suffix].schema) if is_dataclass(each.kind)):
        stored = {field.attribute or key for key, field in record.fields.items()}
        assert stored == {each.name for each in fields(record.kind)}, record.kind


@pytest.mark.parametrize("suffix", FORMATS)
def test_an_array_that_lacks_its_last_column_is_refused(suffix):
    members, free = members_of(suffix), ("compactness", "generalisation", "template/image/array", "places", "offsets")
    for name in (name for name in members if name.endswith(".npy") and not name[:-4].endswith(free)):
        np.save(shorter := io.BytesIO(), np.load(io.BytesIO(members[name]))[..., :-1])
        with pytest.raises(InputError, match="is damaged"):
            read(suffix, members | {name: shorter.getvalue()})


def test_a_file_that_lacks_a_setting_has_its_default():
    members = members_of("aam")
    manifest = json.loads(members["manifest.json"])
    del manifest["content"]["settings"]["seed"]
    assert read("aam", members | {"manifest.json": json.dumps(manifest)}).settings.seed == 0


def test_a_whole_number_may_be_given_as_a_float(tmp_path):
    settings = am.TrainingSettings(control_points=1e3, effort=np.int64(2))
    am.save(replace(am.load_model(FOLDER / "version-1.aam"), settings=settings), tmp_path / "x.aam")
    assert repr(am.load_model(tmp_path / "x.aam").settings) == repr(am.TrainingSettings(effort=2.0))
    with pytest.raises(InputError, match="whole number"):
        am.TrainingSettings(parts=7.5)


def test_other_default_features_change_no_stored_model(monkeypatch):
    before = [members_of(suffix) for suffix in FORMATS]
    for kind in (VoxelFeatures, BoundaryFeatures):
        monkeypatch.setattr(kind.__init__, "__defaults__", (None,) * len(fields(kind)))
    assert [members_of(suffix) for suffix in FORMATS] == before
