"""The segmenter, the crop classifiers, their weights, and the backends that run them.

Start at `architecture.py`. `onnx_backend.py` runs it on the CPU, and `torch_backend.py` on a GPU or as the reference.
"""
