from featsieve.runtime import jit


def test_a_change_in_an_imported_kernel_file_renames_the_cached_kernel(tmp_path, monkeypatch):
    monkeypatch.setattr(jit, "PACKAGE", tmp_path)
    (tmp_path / "top.py").write_text("from featsieve.middle import step\n")
    (tmp_path / "middle.py").write_text("from featsieve.bottom import LIMIT\n")
    digests = set()
    for limit in (1, 2, 1):
        (tmp_path / "bottom.py").write_text(f"LIMIT = {limit}\n")
        jit._imported_digest.cache_clear()
        digests.add(jit._imported_digest(tmp_path / "top.py"))
    assert len(digests) == 2
