"""Export a BERT of 12 layers as a SavedModel, to the folder given. It is narrow, which leaves its graph the same."""

import sys

from transformers import BertConfig, TFBertModel

model = TFBertModel(BertConfig(vocab_size=1000, hidden_size=96, num_hidden_layers=12, intermediate_size=384))
model(model.dummy_inputs)
model.save_pretrained(sys.argv[1], saved_model=True)
