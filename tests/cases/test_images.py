import base64

import pytest

PNG = b"\x89PNG\r\n\x1a\n" + bytes(8)
URI = "data:image/png;base64," + base64.b64encode(PNG).decode()
FLAGS = ("--image=photo", "--output=label")


def with_photos(project, *cells):
    return project.write("in/a.json", [{"photo": cell, "label": "x"} for cell in cells])


def test_a_url_and_a_data_uri_stay_and_a_path_is_embedded(project):
    project.write("in/img/one.png", PNG)
    project.write("in/img/misnamed.png", b"GIF89a")
    url = "https://example.invalid/a.png"
    path = with_photos(project, url, URI, "img/one.png", "img\\one.png", "img/misnamed.png")
    photos = [case["input"]["photo"] for case in project.cases(path, *FLAGS)]
    assert photos == [url, URI, URI, URI, "data:image/gif;base64,R0lGODlh"]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [
        ("../secret.png", "outside the source's folder"),
        ("{folder}/secret.png", "outside the source's folder"),
        ("link.png", "outside the source's folder"),
        ("file://{folder}/secret.png", "outside the source's folder"),
        ("absent.png", "not a URL, a data URI or a file"),
        ("a\0b" + "c" * 5000, "not a URL, a data URI or a file"),
        ("a.json", "not a PNG, JPEG, GIF or WebP"),
        ("data:image/png;base64,***", "not valid base64"),
        ("data:text/html;base64,AAAA", "not a base64 image"),
    ],
    ids=lambda value: repr(value[:16]),
)
def test_a_bad_image_skips_its_case_and_says_why(project, cell, reason):
    path = with_photos(project, URI, cell.format(folder=project.folder), URI)
    (path.parent / "link.png").symlink_to(project.write("secret.png", PNG))
    (skipped,) = project.preview(path, *FLAGS)["skipped"]
    assert skipped["case"] == 2
    assert reason in skipped["reason"]


def test_an_empty_image_cell_beside_text_is_no_fault(project):
    path = project.write("a.csv", "q,photo,label\nWhat is it?,,x\n")
    assert project.cases(path, "--input=q", *FLAGS)[0]["input"] == {"q": "What is it?", "photo": ""}
