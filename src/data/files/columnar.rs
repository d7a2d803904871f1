//! Parquet and Arrow, with what their schemas say beyond Polars' reading: the index, and the order
//! of categories.

use super::{Load, Loaded, damaged};
use crate::base::Result;
use crate::base::words::listed;
use crate::data::ordered;
use polars::prelude::*;
use polars_arrow::array::{DictionaryArray, new_empty_array};
use polars_arrow::datatypes::Metadata;
use polars_arrow::io::ipc::read as ipc;
use polars_arrow::record_batch::RecordBatch;
use polars_parquet::parquet::read::{BasicDecompressor, PageReader};
use polars_parquet::read::schema::read_custom_key_value_metadata;
use std::io::Cursor;

/// The metadata key under which `save` lists a frame's index columns.
pub(super) const INDEX_KEY: &str = "logitlab";
/// The metadata key under which Parquet holds an Arrow schema.
const SCHEMA_KEY: &str = "ARROW:schema";

/// A table, and what its file says of it.
struct Stored {
    table: DataFrame,
    metadata: Metadata,
    /// For each column with a stored order of categories, its name and that order.
    orders: Vec<(PlSmallStr, Vec<String>)>,
    /// Columns whose time zone became UTC.
    rezoned: Vec<String>,
}

/// Reads Parquet, an Arrow file or an Arrow stream; nothing if the bytes are none of them.
pub(super) fn read(bytes: &[u8], options: &Load) -> Result<Option<Loaded>> {
    let (format, stored) = match bytes {
        [b'P', b'A', b'R', b'1', 0..32, ..] => ("Parquet", parquet(bytes)),
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => ("Arrow", arrow_file(bytes)),
        [0xFF, 0xFF, 0xFF, 0xFF, ..] => ("an Arrow stream", arrow_stream(bytes)),
        _ => return Ok(None),
    };
    let Stored {
        mut table,
        metadata,
        orders,
        rezoned,
    } = stored.map_err(|error| damaged(format, error))?;
    // An alphabetical order says nothing that plain text does not.
    for (name, order) in orders.iter().filter(|(_, order)| !order.is_sorted()) {
        let column = table.column(name)?.as_materialized_series();
        let in_order = ordered::with_order(column, order)?;
        // A writer gives up on a dictionary that grows too large, and then it lacks some of the
        // values.
        if in_order.null_count() == column.null_count() {
            table.with_column(in_order.into())?;
        }
    }
    let mut index = index_columns(&metadata);
    index.retain(|name| options.index != Some(false) && table.column(name).is_ok());
    let mut loaded = options.typed(format, Ok(table))?;
    if !index.is_empty() {
        loaded.row_index = None;
        loaded.stored_index = index;
    }
    if !rezoned.is_empty() {
        loaded.decisions.push(format!(
            "the times in {} are shown in UTC",
            listed(rezoned, 4)
        ));
    }
    Ok(Some(loaded))
}

/// The index columns that pandas or `save` listed. An index that only counts is listed as an
/// object, and has no column.
fn index_columns(metadata: &Metadata) -> Vec<String> {
    let json = metadata.get("pandas").or(metadata.get(INDEX_KEY));
    let json: serde_json::Value = json
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_default();
    let listed = json["index_columns"].as_array().into_iter().flatten();
    listed
        .filter_map(|name| Some(name.as_str()?.to_owned()))
        .collect()
}

/// Puts UTC in place of a zone that Polars cannot name, such as +05:30. Times are stored in UTC, so
/// none of them moves.
fn rezone(dtype: &mut ArrowDataType) -> bool {
    match dtype {
        ArrowDataType::Timestamp(_, zone) if TimeZone::opt_try_new(zone.clone()).is_err() => {
            *zone = Some("UTC".into());
            true
        }
        ArrowDataType::List(item)
        | ArrowDataType::LargeList(item)
        | ArrowDataType::FixedSizeList(item, _) => rezone(&mut item.dtype),
        ArrowDataType::Struct(fields) => !rezone_fields(fields.iter_mut()).is_empty(),
        _ => false,
    }
}

/// The names of the fields that [`rezone`] changed.
fn rezone_fields<'a>(fields: impl Iterator<Item = &'a mut ArrowField>) -> Vec<String> {
    fields
        .filter_map(|field| rezone(&mut field.dtype).then(|| field.name.to_string()))
        .collect()
}

/// Whether a field is text whose dictionary is an order. Polars reads its own enums in order, and
/// its categoricals have none.
fn has_order(field: &ArrowField) -> bool {
    let is_from_polars = field
        .metadata
        .iter()
        .flat_map(|metadata| metadata.keys())
        .any(|key| key.starts_with("_PL_"));
    let is_text = |dtype| {
        matches!(
            dtype,
            &ArrowDataType::Utf8 | &ArrowDataType::LargeUtf8 | &ArrowDataType::Utf8View
        )
    };
    !is_from_polars
        && matches!(&field.dtype, ArrowDataType::Dictionary(_, values, _) if is_text(&**values))
}

/// Each part of a file has a dictionary of its own, which nearly always repeats the first.
fn merged(dictionaries: Vec<Vec<String>>) -> Vec<String> {
    dictionaries
        .into_iter()
        .flatten()
        .collect::<PlIndexSet<String>>()
        .into_iter()
        .collect()
}

fn parquet(bytes: &[u8]) -> PolarsResult<Stored> {
    let mut reader = ParquetReader::new(Cursor::new(bytes));
    let mut schema = Arc::unwrap_or_clone(reader.schema()?);
    let mut footer = reader.get_metadata()?.clone();
    let rezoned = rezone_fields(schema.iter_values_mut());
    if !rezoned.is_empty() {
        let pairs = Arc::make_mut(&mut footer)
            .key_value_metadata
            .get_or_insert_default();
        pairs.retain(|pair| pair.key != SCHEMA_KEY);
        pairs.push(polars_parquet::write::schema_to_metadata_key(&schema));
    }
    let mut orders = Vec::new();
    for field in schema.iter_values().filter(|field| has_order(field)) {
        let mut dictionaries = Vec::new();
        for chunk in footer
            .row_groups
            .iter()
            .filter_map(|group| group.columns_under_root_iter(&field.name)?.next())
        {
            let range = chunk.byte_range();
            let pages = bytes
                .get(range.start as usize..range.end as usize)
                .unwrap_or_default();
            let pages = PageReader::new(
                Cursor::new(pages.to_vec().into()),
                chunk,
                Vec::new(),
                usize::MAX,
            );
            let page = BasicDecompressor::new(pages, Vec::new()).read_dict_page()?;
            dictionaries.extend(page.map(|page| plain_texts(&page.buffer)));
        }
        orders.push((field.name.clone(), merged(dictionaries)));
    }
    let metadata = read_custom_key_value_metadata(footer.key_value_metadata());
    // The first reader holds on to the schema as it was.
    let mut reader = ParquetReader::new(Cursor::new(bytes));
    reader.set_metadata(footer);
    Ok(Stored {
        table: reader.finish()?,
        metadata,
        orders,
        rezoned,
    })
}

/// The texts of a Parquet dictionary page, where each follows its length in four bytes.
fn plain_texts(mut page: &[u8]) -> Vec<String> {
    let next = || {
        let (length, rest) = page.split_first_chunk()?;
        let (text, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        page = rest;
        Some(String::from_utf8_lossy(text).into_owned())
    };
    std::iter::from_fn(next).collect()
}

fn arrow_file(bytes: &[u8]) -> PolarsResult<Stored> {
    let mut source = Cursor::new(bytes);
    let mut footer = ipc::read_file_metadata(&mut source)?;
    let rezoned = rezone_fields(Arc::make_mut(&mut footer.schema).iter_values_mut());
    let schema = footer.schema.clone();
    let metadata = footer
        .custom_schema_metadata
        .as_deref()
        .cloned()
        .unwrap_or_default();
    let batches: Vec<RecordBatch> =
        ipc::FileReader::new(source, footer, None, None).collect::<PolarsResult<_>>()?;
    from_batches(&schema, &batches, metadata, rezoned)
}

fn arrow_stream(bytes: &[u8]) -> PolarsResult<Stored> {
    let mut source = Cursor::new(bytes);
    let mut header = ipc::read_stream_metadata(&mut source)?;
    let rezoned = rezone_fields(header.schema.iter_values_mut());
    let schema = header.schema.clone();
    let metadata = header.custom_schema_metadata.clone().unwrap_or_default();
    let mut batches = Vec::new();
    for state in ipc::StreamReader::new(source, header, None) {
        let ipc::StreamState::Some(batch) = state? else {
            break;
        };
        batches.push(batch);
    }
    from_batches(&schema, &batches, metadata, rezoned)
}

fn from_batches(
    schema: &ArrowSchema,
    batches: &[RecordBatch],
    metadata: Metadata,
    rezoned: Vec<String>,
) -> PolarsResult<Stored> {
    let mut columns = Vec::new();
    let mut orders = Vec::new();
    for (place, field) in schema.iter_values().enumerate() {
        let mut chunks: Vec<ArrayRef> = batches
            .iter()
            .map(|batch| batch.arrays()[place].clone())
            .collect();
        if chunks.is_empty() {
            chunks.push(new_empty_array(field.dtype.clone()));
        }
        if has_order(field) {
            orders.push((
                field.name.clone(),
                merged(chunks.iter().map(dictionary).collect::<PolarsResult<_>>()?),
            ));
        }
        columns.push(Series::try_from((field, chunks))?.into());
    }
    Ok(Stored {
        table: DataFrame::new_infer_height(columns)?,
        metadata,
        orders,
        rezoned,
    })
}

/// The texts that an Arrow dictionary array's keys stand for.
fn dictionary(array: &ArrayRef) -> PolarsResult<Vec<String>> {
    let ArrowDataType::Dictionary(key, ..) = array.dtype() else {
        return Ok(Vec::new());
    };
    let values = polars_arrow::match_integer_type!(key, |$T| {
        array.as_any().downcast_ref::<DictionaryArray<$T>>().map(|array| array.values().clone())
    });
    let Some(values) = values else {
        return Ok(Vec::new());
    };
    Ok(Series::from_arrow("".into(), values)?
        .str()?
        .iter()
        .flatten()
        .map(str::to_owned)
        .collect())
}
