"""What to call a part that has only a General MIDI program: eight names to a line, as the programs are grouped."""

_NAMES = """
    piano, piano, electric piano, piano, electric piano, electric piano, harpsichord, clavinet,
    celesta, glockenspiel, music box, vibraphone, marimba, xylophone, tubular bells, dulcimer,
    organ, organ, organ, church organ, reed organ, accordion, harmonica, accordion,
    guitar, guitar, electric guitar, electric guitar, electric guitar, electric guitar, electric guitar, guitar,
    bass, bass, bass, bass, bass, bass, synth bass, synth bass,
    violin, viola, cello, contrabass, strings, pizzicato strings, harp, timpani,
    strings, strings, synth strings, synth strings, choir, voice, synth voice, orchestra hit,
    trumpet, trombone, tuba, muted trumpet, french horn, brass, synth brass, synth brass,
    soprano sax, alto sax, tenor sax, baritone sax, oboe, english horn, bassoon, clarinet,
    piccolo, flute, recorder, pan flute, bottle, shakuhachi, whistle, ocarina,
    lead, lead, lead, lead, lead, lead, lead, lead,
    pad, pad, pad, pad, pad, pad, pad, pad,
    synth, synth, synth, synth, synth, synth, synth, synth,
    sitar, banjo, shamisen, koto, kalimba, bagpipe, fiddle, shanai,
    bell, agogo, steel drums, woodblock, taiko, tom, synth drum, cymbal,
    fret noise, breath, seashore, bird, telephone, helicopter, applause, gunshot
"""
INSTRUMENTS = [name.strip() for name in _NAMES.split(",")]
