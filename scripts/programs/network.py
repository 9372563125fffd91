"""Runs a small picture classifier of random weights on ncnn's Vulkan back end, three times."""

import tempfile
from pathlib import Path

import ncnn
import numpy as np

LAYERS = """\
Input input 0 1 picture 0=32 1=32 2=3
Convolution stem 1 1 picture stem 0=16 1=3 3=2 4=1 5=1 6=432 9=1
Split split 1 2 stem kept taken
ConvolutionDepthWise depthwise 1 1 taken depthwise 0=16 1=3 4=1 5=1 6=144 7=16
HardSwish swish 1 1 depthwise swish
Convolution pointwise 1 1 swish pointwise 0=16 1=1 5=1 6=256
BinaryOp residual 2 1 kept pointwise residual 0=0
Pooling halve 1 1 residual halved 0=0 1=2 2=2
Convolution wide 1 1 halved wide 0=32 1=3 4=1 5=1 6=4608
ReLU relu 1 1 wide relu
Pooling mean 1 1 relu mean 0=1 4=1
InnerProduct scores 1 1 mean scores 0=12 1=1 2=384
Softmax softmax 1 1 scores classes
"""
# For each layer that has weights: their number, and that of its biases.
WEIGHTS = [(432, 16), (144, 16), (256, 16), (4608, 32), (384, 12)]
PARAM_MAGIC = 7767517
PLAIN_FLOATS = bytes(4)


def main() -> None:
    rng = np.random.default_rng(1)
    layers = LAYERS.splitlines()
    blobs = sum(int(layer.split()[3]) for layer in layers)
    weights = b"".join(
        PLAIN_FLOATS + rng.normal(0, (biases / count) ** 0.5, count + biases).astype("f").tobytes()
        for count, biases in WEIGHTS
    )
    with tempfile.TemporaryDirectory() as folder, ncnn.Net() as net:
        param, model = Path(folder, "net.param"), Path(folder, "net.bin")
        param.write_text(f"{PARAM_MAGIC}\n{len(layers)} {blobs}\n{LAYERS}")
        model.write_bytes(weights)
        net.opt.use_vulkan_compute = True
        assert net.load_param(str(param)) == 0 and net.load_model(str(model)) == 0
        for _ in range(3):
            picture = rng.normal(0, 1, (3, 32, 32)).astype("f")
            with net.create_extractor() as extractor:
                extractor.input("picture", ncnn.Mat(picture).clone())
                _, classes = extractor.extract("classes")
                print(np.array(classes).round(4))


if __name__ == "__main__":
    main()
