"""Scores a pretrained ResNet-50 on labelled photos, through Stoker and through torchvision."""

import argparse
import os

import timm
import torch
from torchvision import datasets, transforms

from stoker.plugin.pytorch import ImageLoader


def predictions(model, batches):
    with torch.inference_mode():
        return torch.cat([model(images).argmax(1) for images, _ in batches])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a folder with one subfolder of photos for each class")
    parser.add_argument("labels", help="lines of a file's path and its ImageNet-1k class")
    options = parser.parse_args()
    with open(options.labels) as lines:
        classes = {os.path.basename(name): int(n) for name, n in (x.rsplit(None, 1) for x in lines)}

    model = timm.create_model("hf_hub:timm/resnet50.a1_in1k", pretrained=True).eval()
    loader = ImageLoader(options.data, 25, train=False, device="cpu")
    steps = [transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor()]
    steps.append(transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
    folder = datasets.ImageFolder(options.data, transforms.Compose(steps))
    truth = torch.tensor([classes[os.path.basename(path)] for path, _ in folder.samples])
    ours = predictions(model, loader)
    theirs = predictions(model, torch.utils.data.DataLoader(folder, 25))
    for name, found in (("Stoker", ours), ("torchvision", theirs)):
        print(f"{name}: top-1 {(found == truth).float().mean():.1%}")
    print(f"the same class for {(ours == theirs).sum()} of {len(truth)} photos")


if __name__ == "__main__":
    main()
