//! Formats that are not read, each named with the line that converts it.

use crate::base::files::extension;
use crate::base::{Result, bail};
use std::path::Path;

/// A format, and a line of R or Python that reads `FILE` and writes `CSV`.
struct Foreign {
    name: &'static str,
    language: &'static str,
    line: &'static str,
}

const fn in_r(name: &'static str, line: &'static str) -> Foreign {
    Foreign {
        name,
        language: "R",
        line,
    }
}

const fn in_python(name: &'static str, line: &'static str) -> Foreign {
    Foreign {
        name,
        language: "Python",
        line,
    }
}

const RDS: Foreign = in_r(
    "an R object (rds)",
    "write.csv(readRDS(FILE), CSV, row.names = FALSE)",
);
const RDATA: Foreign = in_r(
    "an R workspace (RData)",
    "write.csv(get(load(FILE)[1]), CSV, row.names = FALSE)",
);
const SAS: Foreign = in_python(
    "a SAS data set",
    r#"import pandas as pd; pd.read_sas(FILE, format="sas7bdat", encoding="infer").to_csv(CSV, index=False)"#,
);
const XPORT: Foreign = in_python(
    "a SAS transport file",
    "import pyreadstat; pyreadstat.read_xport(FILE)[0].to_csv(CSV, index=False)",
);
const PORTABLE: Foreign = in_python(
    "an SPSS portable file",
    "import pyreadstat; pyreadstat.read_por(FILE)[0].to_csv(CSV, index=False)",
);
const LIBSVM: Foreign = in_python(
    "in LIBSVM format",
    r#"import pandas as pd, sklearn.datasets as d; X, y = d.load_svmlight_file(FILE); pd.DataFrame(X.toarray()).add_prefix("x").assign(y=y).to_csv(CSV, index=False)"#,
);
const PICKLE: Foreign = in_python(
    "a Python pickle, which can run code, so open it only if you trust its source",
    "import pandas as pd; pd.read_pickle(FILE).to_csv(CSV, index=False)",
);
const HDF5: Foreign = in_python(
    "an HDF5 file",
    "import pandas as pd; pd.read_hdf(FILE).to_csv(CSV, index=False)",
);
const MATLAB: Foreign = Foreign {
    name: "a MATLAB file",
    language: "MATLAB",
    line: "writetable(struct2table(load(FILE)), CSV)",
};
const SQLITE: Foreign = in_python(
    "an SQLite database",
    r#"import pandas as pd, sqlite3; c = sqlite3.connect(FILE); t = c.execute("select name from sqlite_master where type = 'table'").fetchone()[0]; pd.read_sql(f"select * from [{t}]", c).to_csv(CSV, index=False)"#,
);
const NPY: Foreign = in_python(
    "a NumPy array",
    r#"import numpy as np, pandas as pd; pd.DataFrame(np.load(FILE)).add_prefix("x").to_csv(CSV, index=False)"#,
);
const NPZ: Foreign = in_python(
    "a set of NumPy arrays",
    "import numpy as np, pandas as pd; pd.concat([pd.DataFrame(a).add_prefix(k) for k, a in \
     np.load(FILE).items()], axis=1).to_csv(CSV, index=False)",
);
const OLD_FEATHER: Foreign = in_python(
    "in the first Feather format",
    "import pandas as pd; pd.read_feather(FILE).to_csv(CSV, index=False)",
);

/// How much of a text is searched for LIBSVM's pairs.
const SAMPLE_BYTES: usize = 1 << 16;

/// Whether the lines are a label and then `index:value` pairs with rising indexes, as in
/// `+1 1:0.5 3:-1`.
fn is_libsvm(bytes: &[u8]) -> bool {
    let sample = String::from_utf8_lossy(&bytes[..bytes.len().min(SAMPLE_BYTES)]);
    // The sample may end inside a pair.
    let sample = sample
        .rsplit_once(char::is_whitespace)
        .map_or(&*sample, |(whole, _)| whole);
    let index_of = |pair: &str| {
        let (index, value) = pair.split_once(':')?;
        value.parse::<f64>().ok()?;
        index.parse::<u32>().ok()
    };
    let mut pairs = 0;
    for line in sample.lines() {
        let mut words = line
            .split('#')
            .next()
            .unwrap_or_default()
            .split_whitespace();
        let has_label = words
            .next()
            .is_none_or(|label| label.parse::<f64>().is_ok());
        let indexes: Option<Vec<u32>> = words
            .filter(|word| !word.starts_with("qid:"))
            .map(index_of)
            .collect();
        match indexes {
            Some(indexes) if has_label && indexes.is_sorted() => pairs += indexes.len(),
            _ => return false,
        }
    }
    pairs > 0
}

fn packing(bytes: &[u8]) -> Option<&'static str> {
    Some(match bytes {
        [0xFD, b'7', b'z', b'X', b'Z', 0, ..] => "xz",
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => "bzip2",
        [0x28, 0xB5, 0x2F, 0xFD, ..] => "zstd",
        [b'7', b'z', 0xBC, 0xAF, ..] => "7-Zip",
        [b'R', b'a', b'r', b'!', 0x1A, ..] => "RAR",
        _ if bytes.get(257..263) == Some(b"ustar\0")
            || bytes.get(257..265) == Some(b"ustar  \0") =>
        {
            "tar"
        }
        _ => return None,
    })
}

fn recognise(bytes: &[u8], ending: &str) -> Option<Foreign> {
    Some(match bytes {
        [b'X', b'\n', 0, 0, 0, 2 | 3, ..] => RDS,
        [b'A', b'\n', b'2' | b'3', b'\n', ..] if ending == "rds" => RDS,
        [b'R', b'D', b'X' | b'A' | b'B', b'2' | b'3', b'\n', ..] => RDATA,
        _ if packing(bytes).is_some() && ending == "rds" => RDS,
        _ if packing(bytes).is_some() && matches!(ending, "rda" | "rdata") => RDATA,
        _ if bytes.get(12..16) == Some(&[0xC2, 0xEA, 0x81, 0x60]) => SAS,
        _ if bytes.starts_with(b"HEADER RECORD*******LIB") => XPORT,
        _ if ending == "por" => PORTABLE,
        [0x80, 2..=5, ..] => PICKLE,
        _ if bytes.starts_with(b"MATLAB 5.0 MAT") || bytes.starts_with(b"MATLAB 7.3 MAT") => MATLAB,
        _ if bytes.starts_with(b"\x89HDF\r\n") => HDF5,
        _ if bytes.starts_with(b"SQLite format 3\0") => SQLITE,
        _ if bytes.starts_with(b"\x93NUMPY") => NPY,
        [b'P', b'K', 3, 4, ..] if ending == "npz" => NPZ,
        _ if bytes.starts_with(b"FEA1") && bytes.ends_with(b"FEA1") => OLD_FEATHER,
        _ if is_libsvm(bytes) => LIBSVM,
        _ => return None,
    })
}

/// An error if the bytes are in a known format that is not read.
pub(super) fn refuse(bytes: &[u8], path: &Path) -> Result<()> {
    if let Some(Foreign {
        name,
        language,
        line,
    }) = recognise(bytes, &extension(path))
    {
        // Both R and Python read a JSON string. The new name is unlikely to be that of a file which
        // matters.
        let literal = |path: &Path| serde_json::Value::from(path.to_string_lossy()).to_string();
        let csv = literal(&path.with_extension("converted.csv"));
        let parts: Vec<String> = line
            .split("FILE")
            .map(|part| part.replace("CSV", &csv))
            .collect();
        bail!(
            "it is {name}. logitlab does not read that; convert it with this line of {language}, \
             and load the CSV file:\n{}",
            parts.join(&literal(path))
        );
    }
    if let Some(program) = packing(bytes) {
        bail!("it is packed with {program}, and only gzip and zip are read; unpack it first");
    }
    Ok(())
}
