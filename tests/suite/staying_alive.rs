//! The real program under caps on memory and file size, and with files and pipes that change under it.
