"""Pixels in, a page's `Layout` out, without OCR. Start in `measure`, which runs these steps in order.

On the page itself, to learn the size and the direction of its print:

    letters       the shapes that may be letters
    phrases       letters joined along a line, into *runs*. A run that is too long to be dirt is a *phrase*
    direction     whether the page is sideways, skewed or bent
    notes         short runs of fine print that are neat enough to trust
    small_marks   single characters, and the short runs that are too faint, tiny or crowded for `notes`

On the *working copy*, which is levelled and reduced, to learn what may be cut out:

    edges         all that is drawn, as *rules*, which may be shortened, and *marks*, which stay whole
    dirt          dust and the sheet's edges, which are not kept
    figures       what must keep its distances, from the signs in `charts` and `time_lines`
    bands         the strips of the page that are closed and scaled separately
    gaps          how much of each gap in a band stays

A constant is in letter heights, unless its name ends in PX or its comment gives another unit. A letter height is that
of a capital or a digit, and `letter_px` is that height in pixels of whichever image is at hand. A box is left, top,
right, bottom. Code for level things serves for upright ones too, by being given transposed boxes and masks.
"""
