import numpy as np

import studio
from studio.assistants.cartoon.faces import find_small_faces


def test_a_large_portraits_eyes_are_not_taken_for_small_faces(shared):
    photo = studio.open_image(shared / "photos" / "test" / "portrait-woman-dark-hair.jpg").resize((981, 652))
    assert not [
        face for face in find_small_faces(np.asarray(photo)) if 360 < face.x < 600 and 150 < face.y < 400
    ]
