"""Text into vectors. The only importer of onnxruntime, tokenizers and huggingface_hub, and a late one."""
