//! Groups, order and copied rows, wherever rows are held out.
