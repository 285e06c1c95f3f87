"""What a user would run instead. Each takes a Case; only the oracles look at its sources."""

from collections.abc import Callable

import librosa
import numpy as np
import soxr
from scipy.signal import freqz
from sklearn.cluster import KMeans
from sklearn.decomposition import NMF, non_negative_factorization

from cases import Case

Method = Callable[[Case], np.ndarray]


def masked(case: Case, parts: list[np.ndarray]) -> np.ndarray:
    weights = np.array(parts) + 1e-20
    masks = weights / weights.sum(axis=0)
    spectrum = librosa.stft(case.mix)
    return np.array([librosa.istft(spectrum * mask, length=case.mix.shape[-1]) for mask in masks])


def spectrogram(audio: np.ndarray, power: int = 1) -> np.ndarray:
    """Channel mean, scaled and floored: scikit-learn fails on zeros and on quiet input."""
    V = np.abs(librosa.stft(np.atleast_2d(audio))) ** power
    return V.mean(axis=0) / V.mean() + np.float32(1e-6)


def sklearn_mu(V: np.ndarray, rank: int, beta: int) -> tuple[np.ndarray, np.ndarray]:
    model = NMF(rank, solver="mu", beta_loss=beta, init="nndsvda", random_state=0)
    return model.fit_transform(V), model.components_


def per_component(case: Case, W: np.ndarray, H: np.ndarray) -> np.ndarray:
    return masked(case, [np.outer(w, h) for w, h in zip(W.T, H, strict=True)])


def librosa_decompose(case: Case) -> np.ndarray:
    W, H = librosa.decompose.decompose(spectrogram(case.mix), n_components=len(case.sources), random_state=0)
    return per_component(case, W, H)


def sklearn_kl(case: Case) -> np.ndarray:
    return per_component(case, *sklearn_mu(spectrogram(case.mix), len(case.sources), beta=1))


def sklearn_is(case: Case) -> np.ndarray:
    return per_component(case, *sklearn_mu(spectrogram(case.mix, power=2), len(case.sources), beta=0))


def sklearn_mfcc_groups(case: Case) -> np.ndarray:
    """The textbook recipe: more components than sources, k-means on the templates' MFCCs."""
    k = len(case.sources)
    W, H = sklearn_mu(spectrogram(case.mix), 20, beta=1)
    mel = librosa.feature.melspectrogram(S=W**2, sr=case.sr, n_mels=24)
    mfcc = librosa.feature.mfcc(S=np.log1p(1e3 * mel / (mel.max(axis=0) + 1e-20)), n_mfcc=10)[1:]
    labels = KMeans(k, n_init=10, random_state=0).fit_predict(mfcc.T)
    return masked(case, [W[:, labels == j] @ H[labels == j] for j in range(k)])


def crossover(case: Case) -> np.ndarray:
    """No NMF at all: k frequency bands of equal energy."""
    k = len(case.sources)
    spectrum = np.fft.rfft(case.mix)
    energy = np.cumsum(np.abs(spectrum) ** 2, dtype=float)
    band = np.minimum((k * energy / energy[-1]).astype(int), k - 1)
    return np.array([np.fft.irfft(np.where(band == j, spectrum, 0), len(case.mix)) for j in range(k)])


def pan_clusters(case: Case) -> np.ndarray:
    """DUET-style baseline: each bin goes to the nearest centre of the level-ratio angles."""
    left, right = np.abs(librosa.stft(case.mix))
    angle = np.arctan2(right, left)
    energy = left**2 + right**2
    weight, edges = np.histogram(angle, 180, weights=energy)
    clusters = KMeans(len(case.sources), n_init=10, random_state=0).fit(edges[:-1, None], sample_weight=weight)
    nearest = np.abs(angle - clusters.cluster_centers_[:, :, None]).argmin(axis=0)
    return masked(case, [(nearest == j).astype(np.float32) for j in range(len(case.sources))])


def sklearn_supervised(case: Case) -> np.ndarray:
    rank = 20
    W = np.hstack([sklearn_mu(spectrogram(example), rank, beta=1)[0] for example in case.examples])
    V = spectrogram(case.mix)
    fixed = {"H": W.T, "n_components": W.shape[1], "update_H": False}
    H = non_negative_factorization(V.T, solver="mu", beta_loss=1, **fixed)[0].T
    return masked(case, [(W[:, i : i + rank] @ H[i : i + rank]) ** 2 for i in range(0, W.shape[1], rank)])


def sklearn_marked(case: Case) -> np.ndarray:
    """The textbook recipe: activations start at zero outside the marks, and multiplicative updates keep them there."""
    rank = 12
    rng = np.random.default_rng(0)
    V = spectrogram(case.mix)
    time = librosa.frames_to_time(np.arange(V.shape[1]), sr=case.sr)
    marks = (case.marks or {}).values()
    marked = [np.any([(start <= time) & (time <= end) for start, end in spans], axis=0) for spans in marks]
    allowed = np.repeat([*marked, np.ones(len(time), bool)], rank, axis=0)
    W = rng.random((len(V), len(allowed)), np.float32) + 0.5
    H = (rng.random(allowed.shape, np.float32) + 0.5) * allowed / len(allowed)
    options = {"n_components": len(allowed), "solver": "mu", "beta_loss": 1}
    W, H, _ = non_negative_factorization(V, W, H, init="custom", **options)
    if case.everywhere:
        H = non_negative_factorization(V.T, H=W.T, update_H=False, **options)[0].T
    return masked(case, [(W[:, i : i + rank] @ H[i : i + rank]) ** 2 for i in range(0, len(allowed), rank)])


def by_microphones(case: Case, separate: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`separate` takes (frames, bins, microphones) to (microphones, frames, bins, sources). Windows are 128 ms."""
    np.random.seed(0)  # noqa: NPY002, as pyroomacoustics draws from the global generator
    images = separate(librosa.stft(case.mix.astype(float), n_fft=2048).T).transpose(3, 0, 2, 1)
    outputs = librosa.istft(images, length=case.mix.shape[-1])
    return outputs + (case.mix - outputs.sum(axis=0)) / len(outputs)


def demixed(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Each output's image at every microphone, by least squares."""
    return np.einsum("fkm,tfk->mtfk", np.linalg.pinv(Y.swapaxes(0, 1)) @ X.swapaxes(0, 1), Y)


def pra_auxiva(case: Case) -> np.ndarray:
    from pyroomacoustics.bss import auxiva

    return by_microphones(case, lambda X: demixed(X, auxiva(X, len(case.sources), n_iter=50, proj_back=False)))


def pra_ilrma(case: Case) -> np.ndarray:
    """It needs as many microphones as sources, so it gets the first ones."""
    from pyroomacoustics.bss import ilrma

    k = len(case.sources)
    return by_microphones(case, lambda X: demixed(X, ilrma(X[..., :k], n_iter=100, proj_back=False)))


def pra_fastmnmf2(case: Case) -> np.ndarray:
    from pyroomacoustics.bss import fastmnmf2

    return by_microphones(case, lambda X: fastmnmf2(X, len(case.sources), n_iter=100, mic_index="all"))


def librosa_stems(case: Case) -> np.ndarray:
    """librosa's own recipes: percussive for drums, under 200 Hz for bass, and what does not repeat for voice."""
    rest = spectrogram(case.mix)
    parts = {}
    if "drums" in case.stems:
        rest, parts["drums"] = librosa.decompose.hpss(rest)
    if "bass" in case.stems:
        parts["bass"] = np.where(librosa.fft_frequencies(sr=case.sr)[:, None] < 200, rest, 0)
        rest = rest - parts["bass"]
    if "voice" in case.stems:
        repeating = librosa.decompose.nn_filter(rest, aggregate=np.median, metric="cosine", width=86)
        parts["voice"] = np.maximum(rest - repeating, 0)
        rest = rest - parts["voice"]
    return masked(case, [part**2 for part in (*map(parts.get, case.stems), rest)])


def oracle_mask(case: Case) -> np.ndarray:
    return masked(case, [np.abs(librosa.stft(source)) ** 2 for source in case.sources])


def unprocessed(case: Case) -> np.ndarray:
    return case.mix


def noisereduce(case: Case, strength: float = 1.0) -> np.ndarray:
    from noisereduce import reduce_noise

    given = case.examples is not None
    return reduce_noise(case.mix, case.sr, y_noise=case.examples, stationary=given, prop_decrease=strength)


def noisereduce_gentle(case: Case) -> np.ndarray:
    return noisereduce(case, strength=0.7)


def log_mmse(case: Case) -> np.ndarray:
    """Ephraim and Malah's estimator, with a noise level taken from the example or the quiet frames."""
    from scipy.special import exp1

    spectrum = librosa.stft(case.mix, n_fft=512)
    power = np.abs(spectrum) ** 2 + 1e-20
    if case.examples is None:
        noise = np.quantile(power, 0.2, axis=1) * 3
    else:
        noise = (np.abs(librosa.stft(case.examples, n_fft=512)) ** 2).mean(axis=1) + 1e-20
    previous = np.ones_like(noise)
    for frame, posterior in enumerate((power / noise[:, None]).T):
        prior = np.maximum(0.96 * previous + 0.04 * np.maximum(posterior - 1, 0), 10**-2.5)
        wiener = prior / (1 + prior)
        gain = np.minimum(wiener * np.exp(exp1(np.maximum(wiener * posterior, 1e-8)) / 2), 1)
        previous = gain**2 * posterior
        spectrum[:, frame] *= np.maximum(gain, 0.1)
    return librosa.istft(spectrum, n_fft=512, length=len(case.mix))


def rnnoise(case: Case) -> np.ndarray:
    """A small trained neural network: 48 kHz, 480-sample frames, two frames of delay."""
    from pyrnnoise import rnnoise as native

    audio = soxr.resample(case.mix, case.sr, 48_000)
    pcm = (np.pad(audio, (0, 1440 - len(audio) % 480)).clip(-1, 1) * 32767).astype(np.int16)
    state = native.create()
    frames = [native.process_mono_frame(state, frame)[0] for frame in pcm.reshape(-1, 480)]
    native.destroy(state)
    output = np.concatenate(frames)[960:] / 32767
    # Its input high-pass shifts phase, which SI-SDR would count as error: undo the phase alone.
    response = freqz([1, -2, 1], [1, -1.99599, 0.996], worN=2 * np.pi * np.fft.rfftfreq(len(output)))[1]
    output = np.fft.irfft(np.fft.rfft(output) * np.exp(-1j * np.angle(response)), len(output))
    return soxr.resample(output, 48_000, case.sr)[: len(case.mix)]


def rnnoise_first_channel(case: Case) -> np.ndarray:
    return rnnoise(Case(case.name, case.sr, case.sources[:, 0]))


def nara_wpe(case: Case) -> np.ndarray:
    """Weighted prediction error, with 40 taps for one microphone and 20 for more."""
    from nara_wpe.wpe import wpe

    spectra = librosa.stft(np.atleast_2d(case.mix).astype(float), n_fft=512).swapaxes(0, 1)
    dry = wpe(spectra, taps=40 if spectra.shape[1] == 1 else 20, delay=6, iterations=3)
    return librosa.istft(dry.swapaxes(0, 1), n_fft=512, length=case.mix.shape[-1])


def oracle_speech(case: Case) -> np.ndarray:
    power = np.abs(librosa.stft(case.sources, n_fft=512)) ** 2 + 1e-20
    spectrum = librosa.stft(case.mix, n_fft=512) * power[0] / power.sum(axis=0)
    return librosa.istft(spectrum, n_fft=512, length=case.mix.shape[-1])


BLIND = [librosa_decompose, sklearn_kl, sklearn_is, sklearn_mfcc_groups, crossover, oracle_mask]
SPEECH = [unprocessed, noisereduce, noisereduce_gentle, log_mmse, rnnoise, oracle_speech]
DETERMINED: list[Method] = [pra_auxiva, pra_ilrma, pra_fastmnmf2, oracle_mask]
BY_TRACK: dict[str, list[Method]] = {
    "stems": [librosa_stems, oracle_mask],
    "vocals": [librosa_stems, oracle_mask],
    **dict.fromkeys(["duets", "uneven", "medleys", "bands", "scenes", "notes"], BLIND),
    **dict.fromkeys(["meetings", "arrays", "ensembles", "bleed"], DETERMINED),
    **{track: [sklearn_marked, oracle_mask] for track in ("marked", "spotted")},
    "crowded": [pra_fastmnmf2, oracle_mask],
    "panned": [librosa_decompose, pan_clusters, oracle_mask],
    **{track: [sklearn_supervised, oracle_mask] for track in ("trained", "talkers")},
    **dict.fromkeys(["voicebank", "telephone", "noisy", "profiled"], SPEECH),
    **{track: [unprocessed, nara_wpe, oracle_speech] for track in ("halls", "halls4")},
    "lobbies": [unprocessed, rnnoise_first_channel, oracle_speech],
}
