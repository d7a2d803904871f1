//! The checksum by which a damaged model file is recognised. It is the same in every format version.

use serde_json::Value as Json;

/// A CRC-32 of the content, whatever the spacing, the order of keys or the spelling of numbers.
pub(super) fn checksum(body: &Json) -> String {
    fn add(crc: &mut flate2::Crc, value: &Json) {
        match value {
            Json::Number(number) => {
                crc.update(&(number.as_f64().unwrap_or(0.0) + 0.0).to_le_bytes())
            }
            Json::String(text) => crc.update(text.as_bytes()),
            Json::Array(items) => items.iter().for_each(|item| add(crc, item)),
            Json::Object(fields) => {
                for (key, value) in fields.iter().collect::<std::collections::BTreeMap<_, _>>() {
                    crc.update(key.as_bytes());
                    add(crc, value);
                }
            }
            other => crc.update(other.to_string().as_bytes()),
        }
        crc.update(b";");
    }
    let mut crc = flate2::Crc::new();
    add(&mut crc, body);
    format!("{:08x}", crc.sum())
}
