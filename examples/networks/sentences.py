"""Sentences for an embedding model: some that set its scales, and others to test it on."""

SAMPLES = (
    "The cat sat on the mat.",
    "Thanks!",
    "How do I reset the password of my router?",
    "Shares fell by 4.2% on Tuesday after the bank cut its forecast for 2024.",
    "Preheat the oven, whisk the eggs with the sugar, and fold in the flour.",
    "She had never seen the sea before, and she stood there until it got dark.",
    "The patient was given 20 mg of the drug twice a day for six weeks.",
    "A systolic array passes partial sums from each processing element to its neighbour.",
    "Who won the World Cup in 1998?",
    "This was the worst film I have seen in years: slow, loud and far too long.",
    "Either party may end this agreement by giving thirty days' notice in writing.",
    "cheap flights from Lisbon to Berlin",
    "Photosynthesis turns light, water and carbon dioxide into sugar and oxygen.",
    "I'm sorry, but I can't come tonight. Could we meet on Friday instead?",
    "The Roman Empire reached its greatest extent under Trajan, when it stretched from Britain to the Persian Gulf. "
    "His successor gave up the eastern provinces, built walls along the borders, and spent half of his reign "
    "travelling among the legions.",
    "We left the village before dawn and followed the river upstream. By noon the path had vanished, so we climbed "
    "through the pines, crossed a field of loose stones, and reached the hut just as the storm broke. The warden gave "
    "us soup and dry blankets, and told us that the pass had been closed since Monday. Nobody slept much. In the "
    "morning the sky was clear, the snow lay knee-deep, and we turned back.",
)

OTHERS = (
    "A man is playing a guitar on the street.",
    "Someone is making music outdoors.",
    "The central bank raised interest rates again.",
    "Borrowing money has become more expensive.",
    "My laptop will not turn on.",
    "The computer does not start when I press the button.",
    "Good morning",
    "What is the boiling point of water at 3,000 metres?",
    "Two dogs are running through a snowy field.",
    "The committee postponed its vote until the auditors had finished their report.",
    "best pizza near the station",
    "I loved every page of this book, and I did not want it to end!",
    "Vaccines train the immune system to recognize a virus before it causes harm.",
    "Turn left at the lights, then take the second exit.",
    "The compiler splits each matrix into tiles that fit the scratchpad, and hides the time of their transfers.",
    "Glaciers form where more snow falls in winter than melts in summer. Over the centuries its weight presses the "
    "lower layers into ice, which creeps downhill, grinds the rock beneath it, and leaves a wide valley with steep "
    "sides. Most of them are now retreating, and the rivers that they feed may run low within a few decades.",
)
