"""Export BERT-base, with random weights, as a SavedModel to the folder given."""

import sys

from transformers import BertConfig, TFBertModel

model = TFBertModel(BertConfig())
model(model.dummy_inputs)
model.save_pretrained(sys.argv[1], saved_model=True)
