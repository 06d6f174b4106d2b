"""64-bit hashes of whole columns at once. They are used within one scan, and never stored."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def mix(values: Hashes) -> Hashes:
    """SplitMix64's finaliser, in which every bit of the input affects every bit of the output."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def hash_texts(texts: pa.Array) -> Hashes:
    """Hash each text, as the sum of a hash of each byte and its offset. An empty or null text hashes to 0."""
    texts = texts.fill_null("")
    lengths = np.asarray(pc.binary_length(texts), np.int64)
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(texts)], texts), "")[0].as_buffer()
    ends = np.cumsum(lengths)
    offsets = np.arange(joined.size) - np.repeat(ends - lengths, lengths)
    sums = np.zeros(joined.size + 1, np.uint64)
    np.cumsum(mix(((offsets + 1) * 256 + np.frombuffer(joined, np.uint8)).astype(np.uint64)), out=sums[1:])
    hashes: Hashes = sums[ends] - sums[ends - lengths]
    return hashes


def hash_words(tokens: pa.Array) -> Hashes:
    """Hash each token, ignoring case. Punctuation hashes to 0."""
    coded = tokens.fill_null("").dictionary_encode()
    words = pc.replace_substring_regex(pc.utf8_lower(coded.dictionary), r"^(?:[^\pL\pN]*|-[lr][rsc]b-)$", "")
    return hash_texts(words)[np.asarray(coded.indices, np.int64)]
