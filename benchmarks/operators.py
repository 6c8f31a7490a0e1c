"""Times single operators on the CPU under Stoker and DALI in turn, and prints the medians."""

import argparse
import statistics
import struct
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import nvidia.dali
import nvidia.dali.tfrecord

import stoker
import stoker.tfrecord

BATCH = 32
MEAN, STD = [124.0, 116.0, 104.0], [58.0, 57.0, 57.0]


def flip_half(d, x):
    if d.fn.random.coin_flip():
        x = d.fn.flip(x)
    return x


def read_tfrecord(d, root):
    features = {"image": d.tfrecord.FixedLenFeature((), d.tfrecord.string, "")}
    paths = {"path": f"{root}/data.tfrecord", "index_path": f"{root}/tfrecord.idx"}
    return d.fn.readers.tfrecord(features=features, **paths)["image"]


def feed_each_time(d, root):
    return d.fn.external_source([[np.load(f"{root}/0.npy")] * BATCH], cycle=True)


# On a folder, on encoded photos, and on those as 375 x 500 RGB images.
SOURCES = {
    "readers.file": lambda d, root: d.fn.readers.file(file_root=root)[0],
    "readers.mxnet": lambda d, root: d.fn.readers.mxnet(
        path=f"{root}/data.rec", index_path=f"{root}/rec.idx"
    )[0],
    "readers.tfrecord": read_tfrecord,
    "readers.numpy": lambda d, root: d.fn.readers.numpy(file_root=root),
    "external_source": feed_each_time,
    "random.coin_flip": lambda d, _: d.fn.random.coin_flip(),
    "random.uniform": lambda d, _: d.fn.random.uniform(shape=[10_000]),
    "types.Constant": lambda d, _: d.types.Constant(np.ones((3, 3), np.float32)),
    "one_hot": lambda d, _: d.fn.one_hot(d.fn.random.coin_flip(), num_classes=1000),
}
DECODERS = {
    "decoders.image": lambda d, x: d.fn.decoders.image(x),
    "decoders.image_crop": lambda d, x: d.fn.decoders.image_crop(x, crop=(48, 48)),
    "decoders.image_random_crop": lambda d, x: d.fn.decoders.image_random_crop(x),
}
ON_IMAGES = {
    "arithmetic": lambda d, x: (x - 128.0) * 0.02 + 1,
    "cast": lambda d, x: d.fn.cast(x, dtype=d.types.FLOAT),
    "cat": lambda d, x: d.fn.cat(x, x, axis=2),
    "color_space_conversion": lambda d, x: d.fn.color_space_conversion(
        x, image_type=d.types.RGB, output_type=d.types.GRAY
    ),
    "color_twist": lambda d, x: d.fn.color_twist(x, brightness=1.2, contrast=0.8, hue=20),
    "conditionals": flip_half,
    "crop": lambda d, x: d.fn.crop(x, crop=(224, 224)),
    "crop_mirror_normalize": lambda d, x: d.fn.crop_mirror_normalize(x, mean=MEAN, std=STD),
    "erase": lambda d, x: d.fn.erase(x, anchor=(50, 60), shape=(100, 120)),
    "flip": lambda d, x: d.fn.flip(x),
    "gaussian_blur": lambda d, x: d.fn.gaussian_blur(x, sigma=1.5),
    "hsv": lambda d, x: d.fn.hsv(x, hue=30, saturation=0.7),
    "jpeg_compression_distortion": lambda d, x: d.fn.jpeg_compression_distortion(x, quality=60),
    "normalize": lambda d, x: d.fn.normalize(x, axis_names="HW"),
    "ops.Compose": lambda d, x: d.ops.Compose([d.ops.Crop(crop=(224, 224)), d.ops.Flip()])(x),
    "paste": lambda d, x: d.fn.paste(x, ratio=1.5, fill_value=0),
    "python_function": lambda d, x: d.fn.python_function(x, function=np.invert),
    "random_resized_crop": lambda d, x: d.fn.random_resized_crop(x, size=(224, 224)),
    "reshape": lambda d, x: d.fn.reshape(x, shape=[-1, 3]),
    "resize": lambda d, x: d.fn.resize(x, size=(224, 224)),
    "rotate": lambda d, x: d.fn.rotate(x, angle=20, fill_value=0),
    "slice": lambda d, x: d.fn.slice(x, start=(20, 30), shape=(300, 200)),
    "squeeze": lambda d, x: d.fn.squeeze(d.fn.expand_dims(x, axes=[0]), axes=[0]),
    "transpose": lambda d, x: d.fn.transpose(x, perm=[2, 0, 1]),
}


def field(number, payload):
    """A protobuf field with a length."""
    length, digits = len(payload), []
    while length > 127:
        length, digits = length >> 7, [*digits, length & 127 | 128]
    return bytes([number << 3 | 2, *digits, length]) + payload


def write_data(root, files, images):
    (root / "class").mkdir()
    records, examples, record_index, example_index = b"", b"", "", ""
    for i, (file, image) in enumerate(zip(files, images)):
        (root / "class" / f"{i}.jpg").write_bytes(file)
        np.save(root / f"{i}.npy", image)
        record_index += f"{i}\t{len(records)}\n"
        head = struct.pack("<IIIfQQ", 0xCED7230A, len(file) + 24, 0, i, i, 0)
        records += head + file + bytes(-len(file) % 4)
        example = field(1, field(1, field(1, b"image") + field(2, field(1, field(1, file)))))
        example_index += f"{len(examples)} {len(example) + 16}\n"
        examples += struct.pack("<QI", len(example), 0) + example + bytes(4)
    (root / "data.rec").write_bytes(records)
    (root / "rec.idx").write_text(record_index)
    (root / "data.tfrecord").write_bytes(examples)
    (root / "tfrecord.idx").write_text(example_index)


def build(library, graph, given):
    """A batch is lent again and again, so that the source costs next to nothing."""

    @library.pipeline_def(batch_size=BATCH, num_threads=1, device_id=None, enable_conditionals=True)
    def pipeline():
        if not isinstance(given, list):
            return graph(library, given)
        layout = "HWC" if given[0].ndim == 3 else None
        return graph(
            library, library.fn.external_source([given], cycle=True, no_copy=True, layout=layout)
        )

    return pipeline()


def microseconds(library, graph, given, seconds):
    pipe = build(library, graph, given)
    for _ in range(4):
        pipe.run()
    runs, started = 0, time.perf_counter()
    while time.perf_counter() - started < seconds or runs < 3:
        pipe.run()
        runs += 1
    return (time.perf_counter() - started) / (runs * BATCH) * 1e6


def compare(name, graph, given, options):
    times = {stoker: [], nvidia.dali: []}
    for _ in range(options.rounds):
        for library, found in times.items():
            found.append(microseconds(library, graph, given, options.seconds))
    ours, theirs = map(statistics.median, times.values())
    print(f"| {name} | {ours:,.1f} | {theirs:,.1f} | {theirs / ours:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=0.3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    files = [path.read_bytes() for path in sorted(options.data.glob("*/*"))[:BATCH]]
    encoded = [np.frombuffer(file, np.uint8).copy() for file in files]
    resized = build(
        stoker, lambda d, x: d.fn.resize(d.fn.decoders.image(x), size=(375, 500)), encoded
    )
    images = [np.array(image) for image in resized.run()[0]]
    print("| operator | Stoker us | DALI us | ratio |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as root:
        write_data(Path(root), files, images)
        for graphs, given in ((SOURCES, root), (DECODERS, encoded), (ON_IMAGES, images)):
            for name, graph in graphs.items():
                if not options.only or name in options.only:
                    compare(name, graph, given, options)


if __name__ == "__main__":
    main()
