"""Render every spoken prompt to appliance/kiosk/media/speech. Only new or reworded prompts are rendered.

python -m provisioning.build_speech [LANGUAGE ...]

The synthesisers are needed only here, so they live in an environment of their own: see docs/patient.md.
"""

import argparse
import json
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from appliance.kiosk import prompts
from appliance.kiosk.screens.media import Media
from appliance.language import LANGUAGES

Samples = NDArray[np.float32]

PIPER_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
KOKORO = "onnx-community/Kokoro-82M-v1.0-ONNX"
KOKORO_RATE_HZ = 24_000
PACE = 0.88  # of the voice's own: a little slow, for people with aphasia
LOUDNESS_RMS = 0.12
BITS_A_SECOND = 24_000
_CENTIMETRES = {"en": "centimetres", "es": "centímetros"}


@cache
def _piper() -> Any:
    from huggingface_hub import hf_hub_download
    from piper import PiperVoice

    model, settings = (hf_hub_download("rhasspy/piper-voices", PIPER_VOICE + end) for end in ("", ".json"))
    return PiperVoice.load(model, settings)


@cache
def _kokoro() -> tuple[Any, dict[str, int], Any]:
    from huggingface_hub import hf_hub_download
    from onnxruntime import InferenceSession, SessionOptions
    from piper.phonemize_espeak import EspeakPhonemizer

    options = SessionOptions()
    options.intra_op_num_threads = 1
    tokenizer = json.loads(Path(hf_hub_download(KOKORO, "tokenizer.json")).read_text(encoding="utf-8"))
    session = InferenceSession(hf_hub_download(KOKORO, "onnx/model.onnx"), options)
    return session, tokenizer["model"]["vocab"], EspeakPhonemizer()


def speak_english(words: str) -> tuple[Samples, int]:
    from piper import SynthesisConfig

    rate_hz = _piper().config.sample_rate
    sentences = _piper().synthesize(words, SynthesisConfig(length_scale=1 / PACE))
    pause = np.zeros(rate_hz // 4, np.float32)
    return np.concatenate([part for s in sentences for part in (s.audio_float_array, pause)]), rate_hz


def speak_spanish(words: str, voice: Path) -> tuple[Samples, int]:
    """A Kokoro voice holds one style vector for each length of sentence."""
    session, vocabulary, phonemizer = _kokoro()
    phonemes = " ".join("".join(sentence) for sentence in phonemizer.phonemize("es-419", words))
    tokens = [vocabulary[sound] for sound in phonemes.replace("tʃ", "ʧ") if sound in vocabulary]
    style = np.fromfile(voice, np.float32).reshape(-1, 1, 256)[len(tokens)]
    inputs = {"input_ids": np.array([[0, *tokens, 0]]), "style": style, "speed": np.array([PACE], np.float32)}
    return session.run(None, inputs)[0].ravel(), KOKORO_RATE_HZ


def trimmed(samples: Samples, rate_hz: int) -> Samples:
    """At one loudness, and with no silence in front, so that "Go" is heard when it is seen."""
    loud = np.flatnonzero(np.abs(samples) > 0.015 * np.abs(samples).max())
    speech = samples[max(0, loud[0] - rate_hz // 50) : loud[-1] + rate_hz // 12]
    gain = min(LOUDNESS_RMS / np.sqrt(np.mean(speech**2)), 0.9 / np.abs(speech).max())
    return (speech * gain).astype(np.float32)


def write_opus(path: Path, samples: Samples, rate_hz: int, words: str) -> None:
    """The words go in the file's title, which is how a changed translation is noticed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    with av.open(draft, "w", format="ogg") as container:
        stream = container.add_stream("libopus", rate=48_000, layout="mono")
        stream.cctx.bit_rate = BITS_A_SECOND
        stream.metadata["title"] = words
        frame = av.AudioFrame.from_ndarray(samples[np.newaxis], format="flt", layout="mono")
        frame.sample_rate = rate_hz
        container.mux([*stream.encode(frame), *stream.encode(None)])
    draft.replace(path)


def words_in(path: Path) -> str | None:
    if not path.exists():
        return None
    with av.open(path) as container:
        return container.streams.audio[0].metadata.get("title")


def wanted_speech(language: str) -> dict[Path, str]:
    media = Media(data_folder=Path())
    return {media.speech(text, language): text.render(language) for text in prompts.spoken()}


def build(language: str, speak: Callable[[str], tuple[Samples, int]]) -> None:
    wanted = wanted_speech(language)
    for path, words in wanted.items():
        if words_in(path) != words:
            print(f"{language}: {words}", file=sys.stderr)
            samples, rate_hz = speak(re.sub(r"\bcm\b", _CENTIMETRES[language], words))
            write_opus(path, trimmed(samples, rate_hz), rate_hz, words)
    for path in set(next(iter(wanted)).parent.iterdir()) - set(wanted):
        path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", metavar="LANGUAGE", help=", ".join(LANGUAGES))
    parser.add_argument("--spanish-voice", type=Path, metavar="FILE", help="Kokoro's ef_dora.bin")
    arguments = parser.parse_args()
    voices: dict[str, Callable[[str], tuple[Samples, int]]] = {"en": speak_english}
    if arguments.spanish_voice:
        voices["es"] = lambda words: speak_spanish(words, arguments.spanish_voice)
    languages = arguments.languages or list(LANGUAGES)
    if silent := set(languages) - set(voices):
        parser.error(f"no voice for {', '.join(sorted(silent))}; Spanish needs --spanish-voice")
    for language in languages:
        build(language, voices[language])


if __name__ == "__main__":
    main()
