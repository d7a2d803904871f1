//! Bytes to text.

use encoding_rs::{Encoding, UTF_8};
use std::borrow::Cow;

/// The detector reads a few megabytes a second, and is sure long before it has seen this much.
const MAX_SAMPLE_BYTES: usize = 1 << 16;

/// Bytes as text, in whichever encoding they are, and that encoding's name.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, &'static str) {
    let encoding = match Encoding::for_bom(bytes) {
        Some((marked, _)) => marked,
        None if Encoding::utf8_valid_up_to(bytes) == bytes.len() => UTF_8,
        None => Encoding::for_label(csv_nose::detect_encoding(&sample(bytes)).name.as_bytes())
            .unwrap_or(UTF_8),
    };
    let (text, used, _) = encoding.decode(bytes);
    (text, used.name())
}

/// The fields that are not ASCII, from the first that is not UTF-8. No encoding uses a separator's
/// byte inside a character, so none is cut in two.
fn sample(bytes: &[u8]) -> Vec<u8> {
    let fields = bytes
        .split_inclusive(|byte| b",;\t\r\n".contains(byte))
        .filter(|field| !field.is_ascii());
    let mut sample = Vec::new();
    for field in fields.skip_while(|field| std::str::from_utf8(field).is_ok()) {
        sample.extend_from_slice(field);
        if sample.len() >= MAX_SAMPLE_BYTES {
            break;
        }
    }
    sample
}
