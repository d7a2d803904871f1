//! What `.` stands for, weights as counts, and the advice in refusals.
