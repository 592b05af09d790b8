"""Small requests to a model, and how they ended."""

from churro_ds.models.messages import Request

IMAGE = b"\xff\xd8\xff\xfb\xfe a scan"


def question(text="a", **more):
    fields = {"label": text, "instructions": "Read.", "text": text, "image_key": "scan", "load_image": lambda: IMAGE}
    return Request(**fields | more)


def questions(count):
    return [question(str(number)) for number in range(count)]


def outcomes(client, requests):
    return sorted(answer.outcome for _, answer in client.ask_all(requests))
