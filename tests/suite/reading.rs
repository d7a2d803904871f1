//! What typed files say of their cells, and the exports of other programs.
