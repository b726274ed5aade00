"""Telling formats by their first bytes, since a suffix may be wrong or missing."""

import re

HEAD_BYTES = 400

# What libsndfile reads best. It would also take MP3, and lose part of it.
SNDFILE = re.compile(
    rb"(RIFF|RIFX|RF64)....WAVE|riff\x2e\x91|FORM....(AIF[FC]|8SVX|16SV)|caff\0|fLaC|OggS|\.snd\0|dns\."
    rb"|NIST_1A|Creative Voice|\x64\xa3[\1-\4]\0",
    re.DOTALL,
)
OTHER_AUDIO = re.compile(
    rb"BW64....WAVE|ID3[\2-\4]|\xff[\xe2\xe3\xf0-\xf3\xf8-\xfd]|....ftyp(M4[AB] |mp4|iso|3gp|qt  |dash)"
    rb"|\x1a\x45\xdf\xa3|#!AMR|wvpk|MAC .[\x0e\x0f]|TTA1|tBaK|MPCK|MP\+\x07|ajkg|DSD \x1c|\.SoX|\.RMF|\.ra\xfd|FLV\x01"
    rb"|RIFF....AVI |\x30\x26\xb2\x75\x8e\x66|\x06\x0e\x2b\x34\x02\x05|nut/multimedia|\0\0\x01\xba|\x1f\x07\0[\x3f\xbf]"
    rb"|\x0b\x77...[\x30-\x47\x80-\x87]|\x7f\xfe\x80\x01|....\xf8\x72\x6f\xba"  # AC-3, DTS and TrueHD
    rb"|G\x40[\0\x11].{185}G.{187}G|....G\x40[\0\x11].{189}G.{191}G",  # transport streams
    re.DOTALL,
)
# FFmpeg refuses MP4, Matroska, WMA, WavPack, DTS and TrueHD behind a tag, or finds them damaged.
BLIND_TO_ID3V2 = re.compile(
    rb"....ftyp|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75|wvpk|\x7f\xfe\x80\x01|....\xf8\x72\x6f\xba", re.DOTALL
)
BLIND_TO_ID3V1 = re.compile(rb"\x0b\x77|\x7f\xfe\x80\x01|wvpk")  # and AC-3, DTS and WavPack before one
BINARY = re.compile(rb"(?!\xff\xfe|\xfe\xff).*[\0-\x08]", re.DOTALL)  # not text, even in UTF-16
PLAYLIST = re.compile(rb"(\xef\xbb\xbf)?\s*(#EXTM3U|\[playlist\]|ffconcat)", re.IGNORECASE)
