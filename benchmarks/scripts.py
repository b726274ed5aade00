"""Small programs that the benchmarks time whole: peers, the floor, and plca's Python API.

python scripts.py NAME INPUT [ARGUMENT...]      results go into the folder `out`
"""

import sys
from pathlib import Path


def floor(path, stems):
    """What any tool must do: start Python, decode the input, and write as many float samples."""
    from plca_cli.io.audio.reader import AudioFile

    files = [Path(f"out/{number}").open("wb") for number in range(int(stems))]  # noqa: SIM115
    for block in AudioFile(Path(path)).blocks():
        for file in files:
            file.write(block.data)


def noisereduce(path, noise):
    import soundfile as sf
    from noisereduce import reduce_noise

    (audio, rate), (example, _) = (sf.read(name, dtype="float32") for name in (path, noise))
    sf.write("out/clean.wav", reduce_noise(audio.T, rate, stationary=True, y_noise=example.T).T, rate, "FLOAT")


def hpss(path):
    import librosa
    import soundfile as sf

    audio, rate = sf.read(path, dtype="float32")
    for number, stem in enumerate(librosa.effects.hpss(audio.T)):
        sf.write(f"out/{number}.wav", stem.T, rate, "FLOAT")


def api(path, function):
    import soundfile as sf

    import plca_cli

    audio, rate = sf.read(path, dtype="float32")
    if function == "evaluate":
        plca_cli.evaluate([audio, audio[::-1] + audio / 9], [audio + audio[::-1] / 9, audio[::-1]])
    elif function == "decompose":
        plca_cli.decompose(abs(audio.ravel()[: audio.size // 1025 * 1025].reshape(-1, 1025).T), 8)
    else:
        getattr(plca_cli, function)(audio, rate)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
