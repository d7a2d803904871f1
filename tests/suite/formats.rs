//! Statistics packages' files, archives, and the formats that are only named.
