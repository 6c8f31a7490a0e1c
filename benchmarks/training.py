"""Trains a ResNet-50 in bf16 on a GPU, fed by ImageLoader and by a constant tensor in turn."""

import argparse
import itertools
import statistics
import tempfile
import time
from pathlib import Path

import torch
import torchvision

from stoker.plugin.pytorch import ImageLoader

BATCH = 256


def enlarged(data, root):
    """Links to the photos, repeated until they fill whole batches. Each is decoded every time."""
    paths = sorted(data.resolve().glob("*/*"))
    for index, path in zip(range(100 * BATCH), itertools.cycle(paths)):
        (root / path.parent.name).mkdir(exist_ok=True)
        (root / path.parent.name / f"{index}{path.suffix}").symlink_to(path)
    return root


def train(model, optimizer, batches, steps):
    """Returns images/s and the mean loss."""
    total = torch.zeros((), device="cuda")
    torch.cuda.synchronize()
    started = time.perf_counter()
    for images, labels in itertools.islice(batches, steps):
        with torch.autocast("cuda", torch.bfloat16):
            scores = model(images.contiguous(memory_format=torch.channels_last))
            loss = torch.nn.functional.cross_entropy(scores, labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total += loss.detach()
    mean_loss = total.item() / steps
    return steps * BATCH / (time.perf_counter() - started), mean_loss


def compare(root, options):
    loader = ImageLoader(root, BATCH, num_threads=options.threads)
    fed = itertools.chain.from_iterable(itertools.repeat(loader))
    constant = itertools.repeat([tensor.clone() for tensor in next(fed)])
    torch.backends.cudnn.benchmark = True
    contenders = []
    for batches in (fed, constant):
        model = torchvision.models.resnet50().to("cuda", memory_format=torch.channels_last)
        contenders.append((model, torch.optim.SGD(model.parameters(), 0.03, 0.9), batches))
        train(*contenders[-1], 5)
    rounds = [[train(*each, options.steps) for each in contenders] for _ in range(options.rounds)]
    rates = [statistics.median(rate for rate, _ in column) for column in zip(*rounds)]
    print(f"fed: {rates[0]:,.0f} images/s; constant: {rates[1]:,.0f}; {rates[0] / rates[1]:.1%}")
    print("loss when fed:", ", ".join(f"{loss:.2f}" for (_, loss), _ in rounds))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(enlarged(arguments.data, Path(folder)), arguments)
