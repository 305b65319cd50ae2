//! The part of a file that has arrived, kept as `NAME.part` so that any later attempt can go on.
//!
//! It is only a cache: what is verified and saved is the copy in memory. Each piece is written at its
//! own offset, so processes that fetch at once write the same bytes to the same places.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

pub(super) struct Partial<'a> {
    folder: &'a Path,
    name: &'a str,
    /// Open from the first piece on.
    cache: Option<File>,
    pub bytes: Vec<u8>,
}

impl<'a> Partial<'a> {
    /// What earlier attempts left, up to `limit` bytes. A cache that cannot be read counts as empty.
    pub fn load(folder: &'a Path, name: &'a str, limit: u64) -> Self {
        let mut partial = Self {
            folder,
            name,
            cache: None,
            bytes: Vec::new(),
        };
        let _ = File::open(partial.path())
            .and_then(|file| file.take(limit).read_to_end(&mut partial.bytes));
        partial
    }

    fn path(&self) -> PathBuf {
        self.folder.join(format!("{}.part", self.name))
    }

    pub fn len(&self) -> u64 {
        self.bytes.len() as u64
    }

    pub fn append(&mut self, piece: &[u8]) -> io::Result<()> {
        if self.cache.is_none() {
            fs::create_dir_all(self.folder)?;
            let opened = File::options()
                .write(true)
                .create(true)
                .truncate(false)
                .open(self.path());
            // In a shared folder, the cache may be another user's. The download can do without it.
            self.cache = Some(opened.or_else(|_| tempfile::tempfile_in(self.folder))?);
        }
        if let Some(cache) = &mut self.cache {
            cache.seek(SeekFrom::Start(self.bytes.len() as u64))?;
            cache.write_all(piece)?;
        }
        self.bytes.extend_from_slice(piece);
        Ok(())
    }

    /// Removes the cache, which another process may have done already.
    pub fn discard(mut self) {
        self.cache = None;
        let _ = fs::remove_file(self.path());
    }

    /// Renames the whole file into place.
    pub fn finish(self) -> io::Result<()> {
        // Created as any other file is, so that a shared folder stays readable by its group.
        let mut file =
            tempfile::Builder::new().make_in(self.folder, |path| File::create_new(path))?;
        file.write_all(&self.bytes)?;
        // Some network shares cannot sync. A real failure to write must still stop the rename.
        if let Err(error) = file.as_file().sync_all()
            && !is_unsupported(&error)
        {
            return Err(error);
        }
        file.persist(self.folder.join(self.name))?;
        self.discard();
        Ok(())
    }
}

fn is_unsupported(error: &io::Error) -> bool {
    /// ENOTSUP on macOS, where it differs from EOPNOTSUPP and has no `ErrorKind`.
    const ENOTSUP: i32 = 45;
    matches!(
        error.kind(),
        io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput
    ) || (cfg!(target_os = "macos") && error.raw_os_error() == Some(ENOTSUP))
}
