//! Finding an array in a .npy file or a .npz archive.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};

use zip::ZipArchive;

use super::input::{Input, USER_LIMIT, explain};
use super::npy::{self, Array};
use super::{Problem, quoted, some_of, unknown};
use crate::file_spec::ArrayPath;

pub(crate) fn read(place: &ArrayPath) -> Result<Array, Problem> {
    let input = Input::open(&place.path, USER_LIMIT)?;
    if !input.head.starts_with(b"PK") {
        let array = npy::read(input)?;
        return match place.key {
            None => Ok(array),
            Some(_) => Err("is a single array, not an archive; leave out the key".into()),
        };
    }
    let key = place.key.as_deref();
    if input.is_plain_file() {
        let file = File::open(&place.path).map_err(explain)?;
        read_entry(BufReader::new(file), key)
    } else {
        // A zip archive is read from its end, and gzip cannot seek.
        read_entry(Cursor::new(input.rest()?), key)
    }
}

fn read_entry(archive: impl Read + Seek, key: Option<&str>) -> Result<Array, Problem> {
    let damaged =
        |error| format!("is a zip archive that is cut short or damaged ({error}); save it again");
    let mut archive = ZipArchive::new(archive).map_err(damaged)?;
    let names = archive.file_names_raw().map(String::from_utf8_lossy);
    let keys: Vec<String> = names
        .filter_map(|name| Some(name.strip_suffix(".npy")?.to_owned()))
        .collect();
    let key = match (key, &keys[..]) {
        (_, []) => {
            return Err(
                "is a zip archive with no .npy in it, such as a spreadsheet or torch.save \
                        writes; save arrays with numpy.savez"
                    .into(),
            );
        }
        (Some(key), _) => key.strip_suffix(".npy").unwrap_or(key),
        (None, [only]) => only,
        (None, _) => {
            let keys = some_of(keys.iter().map(|key| quoted(key)));
            return Err(format!(
                "holds the arrays {keys}; choose one, as in \"file.npz:key\""
            ));
        }
    };
    if !keys.iter().any(|known| known == key) {
        return Err(unknown("array", key, &keys));
    }
    let entry = archive
        .get_by_raw_name(format!("{key}.npy").as_bytes())
        .map_err(damaged)?;
    let limit = if entry.compression() == zip::CompressionMethod::Stored {
        u64::MAX
    } else {
        USER_LIMIT
    };
    npy::read(Input::new(entry, None, limit)?)
}
