"""Times the training job on kinds of file that tend to slow a decoder, made from real photos."""

import argparse
import sys
import tempfile
from pathlib import Path

from compare import measure
from PIL import Image


def mosaic(photos, width, height):
    """A large picture with as much detail to the pixel as the small ones."""
    picture = Image.new("RGB", (width, height))
    places = [(x, y) for y in range(0, height, 300) for x in range(0, width, 330)]
    for index, place in enumerate(places):
        picture.paste(photos[index % len(photos)], place)
    return picture


def kinds(photos):
    """For each kind: its name, the batch size as a share, and (picture, options) for each file."""
    odd = [photo.crop((0, 0, photo.width - 1 | 1, photo.height - 1 | 1)) for photo in photos]
    large = [mosaic(photos[start:] + photos[:start], 4000, 3000) for start in range(0, 28, 7)]

    def tenth(options):
        return [(photo, {} if i % 10 else options) for i, photo in enumerate(photos)]

    yield "4:2:0", 1, [(photo, {}) for photo in photos]
    yield "4:2:0, odd sizes", 1, [(photo, {}) for photo in odd]
    yield "4:4:4", 1, [(photo, {"subsampling": 0}) for photo in photos]
    yield "gray", 1, [(photo.convert("L"), {}) for photo in photos]
    yield "restart each row", 1, [(photo, {"restart_marker_rows": 1}) for photo in photos]
    yield "restart each MCU", 1, [(photo, {"restart_marker_blocks": 1}) for photo in photos]
    yield "shared tables", 1, [(photo, {"shares": True}) for photo in photos]
    yield "blank", 1, [(Image.new("RGB", photo.size, "white"), {}) for photo in photos]
    yield "a tenth progressive", 1, tenth({"progressive": True})
    yield "a tenth PNG", 1, tenth({"format": "PNG", "compress_level": 3})
    yield "a batch of one", 0, [(photo, {}) for photo in photos]
    yield "12 megapixels", 1 / 8, [(picture, {}) for picture in large]
    yield "12 megapixels, blank", 1 / 8, [(Image.new("RGB", (4000, 3000), "white"), {})]


def save(path, picture, shares=False, **options):
    if not shares:
        picture.save(path, **{"format": "JPEG", "quality": 90, **options})
        return
    # Stored as RGB, all components share their tables. Adobe's marker can then call them YCbCr.
    channels = Image.merge("RGB", picture.convert("YCbCr").split())
    channels.save(path, "JPEG", quality=90, keep_rgb=True)
    data = bytearray(path.read_bytes())
    data[data.index(b"Adobe") + 11] = 1
    path.write_bytes(data)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a folder with one subfolder of photos for each class")
    parser.add_argument("--devices", nargs="+", choices=["cpu", "gpu"], default=["cpu"])
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seconds", type=float, default=1)
    options = parser.parse_args()
    photos = [
        Image.open(path).convert("RGB") for path in sorted(Path(options.data).glob("*/*"))[:100]
    ]

    headings = [f"{device.upper()} images/s | {device.upper()} MB/s" for device in options.devices]
    print("| files | KB |", " | ".join(headings), "|\n|---|--:|" + "--:|--:|" * len(headings))
    for name, share, files in kinds(photos):
        with tempfile.TemporaryDirectory() as root:
            folder = Path(root, "class")
            folder.mkdir()
            for index, (picture, settings) in enumerate(files):
                save(folder / f"{index}.jpg", picture, **settings)
            size = sum(path.stat().st_size for path in folder.iterdir()) / len(files)
            cells = [name, f"{size / 1e3:,.0f}"]
            for device in options.devices:
                batch = max(round((256 if device == "gpu" else 64) * share), 1)
                settings = ["--device", device, "--threads", options.threads, "--batch", batch]
                figures = measure(
                    sys.executable, "stoker", root, *settings, "--seconds", options.seconds
                )
                cells += [f"{figures['images/s']:,}", f"{figures['images/s'] * size / 1e6:,.0f}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
