"""Models from the Hugging Face hub or from a folder, with inputs made up for them."""

from __future__ import annotations

from typing import Any

import torch
import transformers

from ..errors import ArgumentError

_USUAL_IMAGE_SIZE = 224
_PREDICT_TOKENS = ("ForMaskedLM", "ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
_PREDICT_CLASSES = ("ForImageClassification", "ForSequenceClassification")


class HubModel:
    """Its weights are loaded only by `load`. Code that comes with a model is never run."""

    def __init__(
        self,
        name: str,
        *,
        device: str | None = None,
        dtype: str = "float32",
        attention: str | None = None,
        head: bool = True,
        train: bool = False,
    ) -> None:
        self.name = name
        self._train = train
        self._attention = attention
        self._device = str(device or "") or ("cuda" if torch.cuda.is_available() else "cpu")
        if self._device.partition(":")[0] not in ("cpu", "cuda"):
            raise ArgumentError(f"device is cpu, cuda or cuda:N; not {device!r}")
        if self._device != "cpu" and not torch.cuda.is_available():
            raise ArgumentError("PyTorch sees no CUDA device")
        self._dtype = getattr(torch, dtype, None)
        if not isinstance(self._dtype, torch.dtype) or not self._dtype.is_floating_point:
            raise ArgumentError(f"dtype is float32, float16, bfloat16 or the like; not {dtype!r}")
        self._config = config = transformers.AutoConfig.from_pretrained(
            name, trust_remote_code=False
        )
        published = (config.architectures or [""])[0] if head else ""
        base = transformers.MODEL_MAPPING[type(config)]
        self._class = getattr(transformers, published, None) or (
            base[0] if isinstance(base, tuple) else base
        )
        if self._class.main_input_name not in ("input_ids", "pixel_values"):
            raise ArgumentError(
                f"{name} takes {self._class.main_input_name}; only text and images are made up",
                "Give the model and its inputs to joulekit.nn.profile or joulekit.nn.Network.",
            )
        self.takes_text = self._class.main_input_name == "input_ids"
        self.longest = getattr(config, "max_position_embeddings", None) if self.takes_text else None

    def load(self) -> Any:
        options = {"attn_implementation": self._attention} if self._attention else {}
        model = self._class.from_pretrained(self.name, **options)
        model.config.use_cache = False
        return model.to(device=self._device, dtype=self._dtype)

    def inputs(self, batch: int, sequence: int) -> dict[str, Any]:
        config, kind = self._config, self._class.__name__
        seeded = torch.Generator().manual_seed(0)
        if self.longest and sequence > self.longest:
            raise ArgumentError(f"{self.name} takes {self.longest} tokens at most, not {sequence}")
        if self.takes_text:
            words = torch.randint(config.vocab_size, (batch, sequence), generator=seeded)
            inputs = {"input_ids": words}
            if getattr(config, "is_encoder_decoder", False):
                inputs["decoder_input_ids"] = words
            if self._train and kind.endswith(_PREDICT_TOKENS):
                inputs["labels"] = words
        else:
            size = getattr(config, "image_size", _USUAL_IMAGE_SIZE)
            sides = [size, size] if isinstance(size, int) else size
            shape = batch, getattr(config, "num_channels", 3), *sides
            inputs = {"pixel_values": torch.randn(shape, generator=seeded).to(self._dtype)}
        if self._train and kind.endswith(_PREDICT_CLASSES):
            inputs["labels"] = torch.zeros(batch, dtype=torch.int64)
        return {key: tensor.to(self._device) for key, tensor in inputs.items()}
